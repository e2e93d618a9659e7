package configtext

import (
	"sort"
	"strings"

	"goproxy/drivers"
)

// layout is what a platform makes of each line of a text, counted from 1.
// If the text cannot be split, every line counts as a command.
type layout struct {
	isKnown  bool
	commands []extent
}

// extent is the lines of one command, with its banner, certificate or quoted text.
type extent struct {
	first, last int
}

func layoutOf(syntax drivers.Syntax, text string) *layout {
	if syntax == nil {
		return &layout{}
	}
	commands, err := syntax.Split(text)
	l := &layout{isKnown: err == nil, commands: make([]extent, len(commands))}
	for i, c := range commands {
		l.commands[i] = extent{c.Line, c.Line + strings.Count(c.Text, "\n")}
		if c.HasBody {
			l.commands[i].last += strings.Count(c.Body, "\n") + 1
		}
	}
	return l
}

// latest returns the last command that starts on or before a line.
func (l *layout) latest(line int) extent {
	if i := sort.Search(len(l.commands), func(i int) bool { return l.commands[i].first > line }); i > 0 {
		return l.commands[i-1]
	}
	return extent{}
}

func (l *layout) isCommand(line int) bool { return !l.isKnown || l.latest(line).first == line }

// isSent is false for a comment that the device never sees.
func (l *layout) isSent(line int) bool { return !l.isKnown || line <= l.latest(line).last }

// isFreeText reports whether the lines from first to last are within one banner or the like, or are all comments.
func (l *layout) isFreeText(first, last int) bool {
	command := l.latest(last)
	if !l.isKnown || command.first > first {
		return false
	}
	return first > command.last || command.last > command.first && last <= command.last+1 // the line that closes a banner
}
