package api

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestNOCSeesMuchAndNoSecret(t *testing.T) {
	t.Parallel()
	const nocToken = "noc-0123456789abcdef"
	r, auth := newRig(t), bearer(nocToken)
	r.write("salt/snmp.jinja", "snmp-server community {{ pillar.community }} ro\ninterface Ethernet1\n   description {{ pillar.community | upper }}\n")
	r.start(withTokens + "    desk: {token: " + nocToken + ", role: noc}\n")
	applied := r.expect(http.StatusAccepted, "", "POST /v1/jobs", `{"devices": ["sw1"], "function": "state.apply"}`, bearer(writeToken)...)
	r.ended(applied, writeToken)
	call := func(function, more string) string {
		return fmt.Sprintf(`{"devices": ["sw1"], "function": %q, %s}`, function, more)
	}
	const submit = "POST /v1/jobs?reply=wait"
	for _, reply := range []string{
		r.expect(http.StatusOK, "snmp-server community <masked:", submit, call("net.cli", `"args": ["show running-config", "show version"]`), auth...).body,
		r.expect(http.StatusOK, "probes_sent", submit, call("net.ping", `"args": ["127.0.0.1"]`), auth...).body,
		r.expect(http.StatusOK, "masked:", "GET /v1/backups/sw1/config", "", auth...).body,
		r.expect(http.StatusOK, "masked:", "GET /v1/backups/sw1/diff", "", auth...).body,
		r.expect(http.StatusOK, "masked:", "GET /v1/backups/sw1/blame", "", auth...).body,
		r.expect(http.StatusOK, "masked:", "GET /v1/backup-search?pattern=community", "", auth...).body,
		r.ended(applied, nocToken).body,
	} {
		if strings.Contains(strings.ToLower(reply), planted) || !strings.Contains(reply, "masked:") && !strings.Contains(reply, "probes_sent") {
			t.Errorf("the reply is %s", reply)
		}
	}
	for _, body := range []string{
		call("net.cli", `"args": ["show version", "write memory"]`), call("net.cli", `"args": ["show running-config | include community p"]`),
		call("net.cli", `"args": ["show running-config section planted"]`), call("net.cli", `"args": ["show snmp community"]`),
		call("net.cli", `"args": ["show version\nshow snmp community"]`), call("net.cli", `"args": ["show version > flash:x"]`),
		call("net.cli", `"args": ["sh run"], "kwargs": {"cli_kwargs": {"encoding": "json"}}`), call("net.cli", `"args": ["sh run"], "show_secrets": true`),
		call("net.config", `"test": true`), call("pillar.items", `"test": true`), call("state.apply", `"test": false`), call("backup.restore", `"args": [1]`),
		call("rollout.verify", `"kwargs": {"pillar": {}}`), call("rollout.verify", `"each": {"sw1": {"pillar": {}}}`), call("state.test", `"each": {"sw1": {"since": 1}}`),
	} {
		r.expect(http.StatusForbidden, "the noc role cannot", submit, body, auth...)
	}
	for _, operation := range []string{"GET /v1/backups/sw1/config?show_secrets=true", "GET /v1/backups/sw1/diff?show_secrets=1", "POST /v1/reload"} {
		r.expect(http.StatusForbidden, "the noc role cannot", operation, "", auth...)
	}
	r.expect(http.StatusForbidden, "the read role cannot", submit, call("net.cli", `"args": ["show version"]`), bearer(readToken)...)
	if r.sw.Commits() != 1 {
		t.Errorf("%d commits", r.sw.Commits())
	}
}

func TestAGuessGetsNoTagToCompare(t *testing.T) {
	t.Parallel()
	const nocToken, guess = "noc-0123456789abcdef", "snmp-server community Winter2026x ro"
	r := newRig(t)
	r.start(withTokens + "    desk: {token: " + nocToken + ", role: noc}\n")
	for token, function := range map[string]string{nocToken: "net.ping", readToken: "net.arp"} {
		body := fmt.Sprintf(`{"devices": ["sw1"], "function": %q, "args": [%q], "comment": %[2]q}`, function, guess)
		for i, reply := range []string{
			r.expect(http.StatusOK, "", "POST /v1/jobs?reply=wait", body, bearer(token)...).body,
			r.expect(http.StatusOK, "", "POST /v1/jobs?reply=stream", body, bearer(token)...).body,
			r.ended(r.expect(http.StatusAccepted, "", "POST /v1/jobs", body, bearer(token)...), token).body,
			r.expect(http.StatusOK, "", "GET /v1/jobs", "", bearer(token)...).body,
		} {
			repeatsIt := function == "net.ping" || i > 1 // in its error, or in the history
			if blank := strings.Count(reply, "masked:000000"); blank == 0 && repeatsIt || blank != strings.Count(reply, "masked:") {
				t.Errorf("%s: the reply is %s", function, reply)
			}
		}
	}
}
