package cisco

import (
	"slices"
	"strings"

	"goproxy/internal/lab/internal/ciscoconfig"
)

// A Remark is what a switch prints about a config line whose syntax is right.
type Remark struct {
	Text string
	// Refuses is set if the line has no effect.
	Refuses bool
	// Log is a message that a monitored terminal gets while the next line is typed.
	Log string
}

// plantedRemark is for the lines that start so.
type plantedRemark struct {
	start string
	Remark
}

// Remark has the switch print a text about each config line with some start, and take the line unless
// it refuses. NX-API gives the text as that of a success either way.
func (s *Switch) Remark(start, text string, refuses bool) {
	s.lock()
	defer s.mu.Unlock()
	s.state.remarks = append(s.state.remarks, plantedRemark{start, Remark{Text: text, Refuses: refuses}})
}

// remarkOn returns the platform's own refusal as an error.
func (s *Session) remarkOn(line string) (Remark, error) {
	line = strings.TrimSpace(line)
	if i := slices.IndexFunc(s.remarks, func(r plantedRemark) bool { return strings.HasPrefix(line, r.start) }); i >= 0 {
		return s.remarks[i].Remark, nil
	}
	if s.editor.Storing() != "" {
		return Remark{}, nil
	}
	remark := s.Platform.Remark(s.Config, s.editor.Section(s.Config), strings.Fields(line))
	if remark.Refuses {
		return Remark{}, Failure(remark.Text)
	}
	return remark, nil
}

// hasOnVTY reports whether a line is set for remote logins.
func (s *Session) hasOnVTY(line string) bool {
	return s.console != nil && slices.ContainsFunc(s.Config.All("line vty"), func(n *ciscoconfig.Node) bool { return n.Has(line) })
}

// timestamp returns what "exec prompt timestamp" puts above the output of a show command.
func (s *Session) timestamp() string {
	if !s.hasOnVTY("exec prompt timestamp") {
		return ""
	}
	return "Load for five secs: 2%/0%; one minute: 3%; five minutes: 3%\nTime source is NTP, " +
		s.Now().UTC().Format("15:04:05.000 UTC Mon Jan 2 2006") + "\n\n"
}
