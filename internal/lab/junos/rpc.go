package junos

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"goproxy/internal/lab/junos/internal/config"
)

// answer runs an RPC, and returns what goes in its reply.
func (s *session) answer(rpc *element) string {
	if rpc.name() != "rpc" || len(rpc.Children) != 1 {
		return rpcErrors(refusal("syntax error, expecting <rpc>"))
	}
	s.lock()
	defer s.mu.Unlock()
	switch call := rpc.Children[0]; call.name() {
	case "lock", "lock-configuration":
		return outcome(s.takeLock())
	case "unlock", "unlock-configuration":
		return outcome(s.releaseLock())
	case "open-configuration":
		if !call.has("private") {
			return rpcErrors(badWord(call.name()))
		}
		return rpcErrors(s.openPrivate())
	case "close-configuration":
		s.private, s.base = nil, nil
		return outcome(nil)
	case "close-session":
		s.leave()
		return outcome(nil)
	case "load-configuration":
		return loadResults(s.loadConfiguration(call))
	case "discard-changes":
		return outcome(s.rollback("0"))
	case "get-configuration":
		return s.getConfiguration(call)
	case "get-config":
		return wrap("data", s.printed(s.database(call.has("source", "running")), "xml", call.find("filter", "configuration")))
	case "commit-configuration":
		return s.commitConfiguration(call)
	case "commit":
		return outcome(s.commitAs(call, time.Second))
	case "validate":
		return outcome(s.commit(commitOptions{checkOnly: true}))
	case "command":
		return s.command(call.value(), call.attr("format"))
	default:
		return s.readRPC(call)
	}
}

func (s *session) loadConfiguration(call *element) problems {
	action := cmp.Or(call.attr("action"), "merge")
	body := call.find("configuration-text")
	if action == "set" {
		body = call.find("configuration-set")
	}
	switch {
	case call.attr("rollback") != "":
		return s.rollback(call.attr("rollback"))
	case body == nil || action != "set" && call.attr("format") != "text":
		return refusal("the simulator loads only configuration-text with format text, and configuration-set with action set")
	}
	return s.load(action, body.Text)
}

func loadResults(issues problems) string {
	if failed(issues) {
		return wrap("load-configuration-results", rpcErrors(issues), leaf("load-error-count", strconv.Itoa(len(issues))))
	}
	return wrap("load-configuration-results", outcome(issues))
}

func (s *session) database(committed bool) *config.Node {
	if committed {
		return s.running()
	}
	return s.working()
}

func (s *session) getConfiguration(call *element) string {
	chosen := s.database(call.attr("database") == "committed")
	if call.attr("compare") == "" {
		return s.printed(chosen, call.attr("format"), call.find("configuration"))
	}
	diff, issues := s.compare(chosen, cmp.Or(call.attr("rollback"), "0"))
	if issues != nil {
		return rpcErrors(issues)
	}
	return configurationOutput(diff)
}

func configurationOutput(text string) string {
	return wrap("configuration-information", leaf("configuration-output", "\n"+text))
}

func (s *session) compare(chosen *config.Node, rollback string) (string, problems) {
	earlier, issues := s.earlier(rollback)
	if issues != nil {
		return "", issues
	}
	if chosen == s.private && rollback == "0" {
		earlier = s.base
	}
	return config.Compare(earlier, chosen), nil
}

func (s *session) printed(chosen *config.Node, format string, filter *element) string {
	last := s.history[0]
	switch format {
	case "text":
		return leaf("configuration-text", "\n## Last changed: "+stamp(last.at)+"\n"+chosen.Text())
	case "set":
		return leaf("configuration-set", "\n"+chosen.Set())
	case "", "xml":
		return wrap(fmt.Sprintf(`configuration junos:changed-seconds="%d"`, last.at.Unix()), chosen.XML(filter.selects))
	}
	return rpcErrors(badWord(format))
}

// commitAs commits with an RPC's arguments. The unit of its timeout depends on the RPC.
func (s *session) commitAs(call *element, unit time.Duration) (issues problems) {
	o := commitOptions{checkOnly: call.has("check"), log: call.value("log")}
	if call.has("confirmed") {
		if o.confirmIn, issues = confirmTime(call.value("confirm-timeout"), unit); issues != nil {
			return issues
		}
	}
	return s.commit(o)
}

func (s *session) commitConfiguration(call *element) string {
	issues, success := s.commitAs(call, time.Minute), "<commit-success/>\n"
	if failed(issues) {
		return wrap("commit-results", rpcErrors(issues))
	}
	if call.has("check") {
		success = "<commit-check-success/>\n"
	}
	return wrap("commit-results", wrap(`routing-engine junos:style="normal"`, leaf("name", "re0"), success)) + outcome(nil)
}

func (r revision) fields() string {
	return leaf("user", r.user) + leaf("client", r.client) + dateTime(r.at) + leaf("log", r.log) + leaf("comment", r.comment())
}

func (s *Switch) commitInformation() string {
	var entries []string
	for i, r := range s.history {
		fields := r.fields()
		if i == 0 && !s.deadline.IsZero() && s.options.Release != Release214 {
			fields += leaf("commit-confirmed", "rollback pending")
		}
		entries = append(entries, wrap("commit-history", leaf("sequence-number", strconv.Itoa(i)), fields))
	}
	return wrap("commit-information", entries...)
}

func (s *Switch) rollbackInformation(call *element) string {
	chosen, issues := s.earlier(call.value("rollback"))
	if issues != nil {
		return rpcErrors(issues)
	}
	text := chosen.Text()
	if call.has("compare") {
		other, issues := s.earlier(call.value("compare"))
		if issues != nil {
			return rpcErrors(issues)
		}
		text = config.Compare(other, chosen)
	}
	return wrap("rollback-information", outcome(nil), configurationOutput(text))
}
