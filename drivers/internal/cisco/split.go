package cisco

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"goproxy/drivers"
	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
)

// Split gives a banner, a macro, a certificate or a job as one command, whose body is without
// what encloses it. It drops blank lines, comments, and a last "end" or "exit".
func (s Syntax) Split(text string) ([]drivers.Command, error) {
	p := splitter{Syntax: s, rest: text, modes: modes{Syntax: s, kinds: s.topKinds()}}
	for p.rest != "" {
		if err := p.read(); err != nil {
			return nil, err
		}
	}
	return p.commands, nil
}

type splitter struct {
	Syntax
	rest     string
	number   int // of the last line that was read
	commands []drivers.Command
	modes    modes
	ending   *drivers.Command // the line that left config mode
}

func (p *splitter) read() error {
	var raw string
	raw, p.rest, _ = strings.Cut(p.rest, "\n")
	p.number++
	command := drivers.Command{Text: strings.TrimSpace(raw), Line: p.number}
	if line := command.Text; line == "" || line[0] == '!' || line[0] == '#' || isHeader(line) {
		return nil
	}
	w := conftree.Keywords(command.Text)
	switch {
	case w.Like("end $"):
		p.ending = &command
		return nil
	case p.ending != nil:
		return parse.Refuse(p.ending.Line, "%q before the last line would leave config mode", p.ending.Text)
	}
	b, hasBody := p.cut(raw, p.rest)
	if hasBody {
		if err := p.checkBlock(b); err != nil {
			return err
		}
		command.Text, command.Body, command.HasBody, w = b.command, b.body, true, conftree.Keywords(b.command)
	}
	if err := p.checkCharacters(p.withoutAliasedCommands(command.Text), p.number); err != nil {
		return err
	}
	if hasBody {
		if p.rest, p.number = b.rest, p.number+b.lines; !w.Like("certificate|vacant-message|refuse-message", "banner text|title") {
			p.commands, p.modes.open = append(p.commands, command), nil
			return nil
		}
	}
	indent := len(raw) - len(strings.TrimLeftFunc(raw, unicode.IsSpace))
	if isExit(w) || isCloser(w) {
		if !p.modes.leave(w, indent) {
			if !isExit(w) {
				return parse.Refuse(p.number, "%q has no mode to leave", command.Text)
			}
			p.ending = &command
			return nil
		}
		command.Depth = len(p.modes.open)
	} else {
		command.Depth = p.modes.enter(w, indent)
		command.Outdented = p.modes.outdent(indent, command.Depth)
		if name := p.execCommand(w, command.Depth); name != "" {
			return parse.Refuse(p.number, "%q is not configuration: %q would act outside config mode", command.Text, name)
		}
	}
	if command.Depth > maxDepth {
		return parse.Refuse(p.number, "the line is indented more than %d levels deep", maxDepth)
	}
	p.commands = append(p.commands, command)
	return nil
}

func (s Syntax) checkCharacters(line string, number int) error {
	switch {
	case !utf8.ValidString(line):
		return parse.Refuse(number, "the line is not valid UTF-8")
	case parse.HasControl(line):
		return parse.Refuse(number, "%q holds a control character", line)
	case s.nexus && strings.Contains(line, ";"):
		return parse.Refuse(number, "%q holds a ';', which NX-OS takes for the start of another command", line)
	}
	return nil
}
