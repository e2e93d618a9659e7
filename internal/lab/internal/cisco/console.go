package cisco

import (
	"net"
	"strings"

	"golang.org/x/crypto/ssh"

	"goproxy/internal/lab/fault"
	"goproxy/internal/lab/internal/syntax"
	"goproxy/internal/lab/internal/terminal"
)

// A console is a session's terminal, and whether that failed while a command was reading it.
type console struct {
	*terminal.Terminal
	err error
}

// ServeSSH serves the command line on one connection, until that ends. Each command
// that is typed counts as a request. While the config cuts access, it hangs up.
func (s *Switch) ServeSSH(conn net.Conn, hostKey ssh.Signer) {
	if !s.Reachable(s.state.Platform.ServesSSH) {
		_ = conn.Close()
		return
	}
	terminal.Server{Banner: s.banner("login"), PasswordPrompt: "Password: ", Admits: s.Admits, Shell: s.shell}.Serve(conn, hostKey)
}

func (s *Switch) banner(kind string) string {
	return Read(s, func(st *State) string {
		if banner := st.Config.Find("banner " + kind); banner != nil {
			return banner.Body + "\n"
		}
		return ""
	})
}

func (s *Switch) shell(user string, t *terminal.Terminal) error {
	session := s.NewSession(user)
	session.console = &console{Terminal: t}
	session.Privileged = Read(s, func(st *State) bool { return st.Platform.Privileged(st.Config, user) })
	t.Print(s.banner("motd") + s.banner("exec") + "\n")
	for !session.loggedOut {
		prompt := Read(s, func(*State) string { return session.prompt() })
		line, err := session.readCommand(prompt)
		switch {
		case err != nil:
			return err
		case !s.Reachable(s.state.Platform.ServesSSH):
			return terminal.ErrCut
		case strings.TrimSpace(line) == "":
			continue
		}
		if err := session.request(line, len(prompt)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) prompt() string {
	mode := "#"
	switch {
	case s.tcl != nil:
		mode = s.Platform.TclMode + "#"
	case s.editor != nil && s.editor.Storing() == "script":
		return "{..} >"
	case s.editor != nil:
		mode = "(" + s.editor.Mode() + ")#"
	case !s.Privileged:
		mode = ">"
	}
	return s.Hostname() + mode + s.Platform.PromptEnd
}

// readCommand reads a line, and in Tcl as many more as close its braces and quotes.
func (s *Session) readCommand(prompt string) (string, error) {
	line, err := s.console.ReadLine(prompt, terminal.Command)
	var script strings.Builder
	var open nesting
	for script.WriteString(line); err == nil && s.tcl != nil && open.after(line); script.WriteString("\n" + line) {
		line, err = s.console.ReadLine(s.Platform.TclMore, terminal.Text)
	}
	return script.String(), err
}

// request answers a line, unless a fault is injected.
func (s *Session) request(line string, promptWidth int) error {
	noticed := false
	s.more = func(notice string) (string, bool) {
		if !noticed {
			s.console.Print(notice)
		}
		noticed = true
		return s.read("", terminal.Text)
	}
	var output string
	injected := s.sw.Receive(strings.TrimSpace(line))
	if injected.Runs() {
		reply, err := s.Run(line)
		if output = Visible(reply.Text); err != nil {
			output = s.Explain(err, line, promptWidth)
		}
	}
	switch {
	case s.console.err != nil:
		return s.console.err
	case injected.Kind == fault.None && !s.sw.Reachable(s.Platform.ServesSSH):
		return terminal.ErrCut
	}
	return s.console.Reply(output, injected)
}

// read waits for a line, and lets others use the switch meanwhile.
func (s *Session) read(prompt string, kind terminal.Input) (line string, ok bool) {
	if s.console == nil {
		return "", true
	}
	s.sw.mu.Unlock()
	defer s.sw.lock()
	line, s.console.err = s.console.ReadLine(prompt, kind)
	return line, s.console.err == nil
}

// Ask puts a question. The answer is "" where nobody can be asked, and false is for a user who has gone.
func (s *Session) Ask(question string) (string, bool) {
	answer, ok := s.read(question, terminal.Text)
	return strings.TrimSpace(answer), ok
}

// AskSecret is Ask without the echo.
func (s *Session) AskSecret(question string) (string, bool) { return s.read(question, terminal.Secret) }

// Confirm asks for a yes. A question that ends in [no] or [n] does not take Return for one.
func (s *Session) Confirm(question string) bool {
	if s.DontAsk || s.console == nil {
		return true
	}
	answer, ok := s.Ask(question)
	if answer == "" {
		return ok && !strings.Contains(question, "[no]") && !strings.Contains(question, "[n]")
	}
	return ok && syntax.Abbreviates(answer, "yes")
}
