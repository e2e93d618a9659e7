package eos

import (
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/lab/eos/internal/config"
)

// A cli is one client's conversation with the switch: its privilege and its mode.
// It knows no transport; a front such as eAPI makes one and calls run.
type cli struct {
	sw           *Switch
	user         string
	privileged   bool
	autoComplete bool
	wantsModel   bool
	vrf          string // of ping and traceroute, if "cli vrf" has set one

	editor  *config.Editor // nil in exec mode
	session *session       // nil while the editor works on the running config
}

// A reply is what a command gives back. A show command fills in text, or a model if one is wanted.
type reply struct {
	text     string
	model    object
	warnings []string
	messages []string
}

// An object is a JSON model.
type object = map[string]any

// printed returns the reply as a terminal shows it.
func (r reply) printed() string {
	var text string
	for _, warning := range r.warnings {
		text += "! " + warning + "\n"
	}
	for _, message := range r.messages {
		text += message + "\n"
	}
	return text + r.text
}

// A refusal is a failed command, in the device's words.
type refusal struct {
	kind   refusalKind
	reason string
}

// A refusalKind is eAPI's code for a failure, and the words that its message has for that.
type refusalKind struct {
	code    int
	summary string
}

var (
	kindFailed       = refusalKind{1000, "could not run command"}
	kindInvalid      = refusalKind{1002, "invalid command"}
	kindUnconverted  = refusalKind{1003, "unconverted command"}
	kindIncompatible = refusalKind{1004, "incompatible command"}
	kindUnauthorized = refusalKind{1005, "permission to run command denied"}
)

func (r *refusal) Error() string { return r.reason }

func failed(format string, args ...any) error {
	return &refusal{kindFailed, fmt.Sprintf(format, args...)}
}

// asRefusal classifies any error of a command.
func asRefusal(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	if _, ok := errors.AsType[*config.SyntaxError](err); ok {
		return &refusal{kindInvalid, err.Error()}
	}
	return &refusal{kindFailed, err.Error()}
}

// bodies tells how many texts ended by EOF must follow line.
func (c *cli) bodies(line string) int {
	if c.editor == nil {
		return 0
	}
	return c.editor.Bodies(line)
}

// run carries out one command. A line that no configuration mode accepts is tried in exec mode.
func (c *cli) run(command config.Command) (reply, error) {
	line := strings.TrimSpace(command.Line)
	if strings.ContainsAny(line, "\r\n") {
		return reply{}, &refusal{kindInvalid, "Invalid input (a command is one line)"}
	}
	c.sw.lock()
	defer c.sw.mu.Unlock()
	if c.editor == nil {
		if line == "" || line[0] == '!' {
			return reply{}, nil
		}
		return c.exec(command)
	}
	if c.session != nil && c.session.state != pending {
		name := c.session.name
		c.leave()
		return reply{}, failed("Session %s is no longer pending", name)
	}
	warnings, err := c.configure(command)
	inMode, rejected := errors.AsType[*config.SyntaxError](err)
	if !rejected {
		return reply{warnings: warnings}, err
	}
	r, err := c.exec(command)
	if inExec, rejected := errors.AsType[*config.SyntaxError](err); rejected && inExec.Token <= inMode.Token {
		return r, inMode
	}
	return r, err
}

func (c *cli) configure(command config.Command) (warnings []string, err error) {
	c.editor.Config, c.editor.Literal = c.sw.running, false
	if c.session != nil {
		c.editor.Config, c.editor.Literal = c.session.config, c.session.replaces
	}
	return c.editor.Apply(command)
}

// enter starts configuring a session, or with nil the running config itself.
func (c *cli) enter(s *session) {
	c.session, c.editor = s, c.sw.running.Edit()
	c.editor.Hardware, c.editor.AutoComplete = c.sw.factory, c.autoComplete
}

func (c *cli) leave() {
	if c.editor != nil && c.session == nil {
		c.sw.syslog("CONFIG_I", "Configured from console by %s on %s", c.user, terminalOf)
	}
	c.session, c.editor = nil, nil
}

func (c *cli) end(call) (reply, error) {
	c.leave()
	return reply{}, nil
}

func (c *cli) exit(call) (reply, error) {
	if c.editor != nil && !c.editor.Exit() {
		c.leave()
	}
	return reply{}, nil
}

func (c *cli) configureTerminal(call) (reply, error) {
	c.sw.rememberFarEnds()
	c.sw.syslog("CONFIG_E", "Enter configuration mode from console by %s on %s", c.user, terminalOf)
	c.enter(nil)
	return reply{}, nil
}

func (c *cli) enable(in call) (reply, error) {
	if want := c.sw.options.EnablePassword; want != "" && !c.privileged {
		if in.input == nil || strings.TrimSuffix(*in.input, "\n") != want {
			return reply{}, failed("Bad secret")
		}
	}
	c.privileged = true
	return reply{}, nil
}

func (c *cli) disable(call) (reply, error) {
	c.privileged = false
	c.leave()
	return reply{}, nil
}

func (c *cli) terminal(in call) (reply, error) {
	switch {
	case in.words[1] == "width":
		return reply{messages: []string{"Width set to " + in.last() + " columns."}}, nil
	case in.last() == "0":
		return reply{messages: []string{"Pagination disabled."}}, nil
	}
	return reply{}, nil
}

func (c *cli) bash(call) (reply, error) {
	return reply{}, &refusal{kindIncompatible, "The simulated switch has no shell"}
}
