package language

import (
	"errors"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
	"goproxy/value"
)

var (
	_ drivers.Splicer = Syntax{}
	_ conftree.Braces = layout{}
)

// clause is what stands before a ; or a {.
type clause struct {
	// text is as it was written, and note has the annotations before that.
	text, note string
	// tags are those such as inactive:, and tokens the rest.
	tags   []string
	tokens []token
	opens  bool
}

func isTag(word string) bool {
	return slices.Contains([]string{"inactive:", "protect:", "active:", "unprotect:", "replace:", "delete:"}, word)
}

func clauseOf(tokens []token) (c clause) {
	for len(tokens) > 0 && isTag(tokens[0].text) {
		c.tags, tokens = append(c.tags, tokens[0].text), tokens[1:]
	}
	c.tokens = slices.DeleteFunc(tokens, func(t token) bool { return !t.isValue() && t.kind != mark })
	return c
}

func readLine(line string) clause { return clauseOf(slices.Collect(scan(line))) }

// words returns the values before any list in brackets, and those from there on.
func (c clause) words() (head, list conftree.Words) {
	at := slices.IndexFunc(c.tokens, func(t token) bool { return t.is("[") })
	if at < 0 {
		return value.Map(c.tokens, token.value), nil
	}
	for _, t := range c.tokens[at:] {
		if t.isValue() {
			list = append(list, t.value())
		}
	}
	return value.Map(c.tokens[:at], token.value), list
}

// descend gives each clause of a text in braces to add, with what add has returned for the clause that it is in.
func descend[T any](text string, top T, add func(parent T, c clause) T) {
	var tokens []token
	var notes []string
	open := []T{top}
	for t := range scan(text) {
		switch {
		case t.kind == annotation && tokens == nil:
			notes = append(notes, t.text)
		case t.is("{"), t.is(";"), t.is("}"):
			inner := open[len(open)-1]
			if tokens != nil {
				written := text[tokens[0].at:tokens[len(tokens)-1].end()]
				c := clauseOf(tokens)
				c.text, c.note, c.opens = written, strings.Join(notes, "\n"), t.is("{")
				inner = add(inner, c)
			}
			if tokens, notes = nil, nil; t.is("{") {
				open = append(open, inner)
			} else if t.is("}") && len(open) > 1 {
				open = open[:len(open)-1]
			}
		case t.kind != newline && t.kind != comment:
			tokens = append(tokens, t)
		}
	}
}

// Tree gives each line the annotations before it as its body.
func (Syntax) Tree(config string) *conftree.Config {
	tree := conftree.Parse("", layout{})
	descend(config, tree.Top, func(parent *conftree.Section, c clause) *conftree.Section { return parent.Append(c.text, c.note) })
	return tree
}

// Words leaves out tags and quotes. A list in brackets is one word, as it can only be owned whole.
func (Syntax) Words(line string) []string {
	head, list := readLine(line).words()
	if list != nil {
		return append(head, "[ "+strings.Join(list, " ")+" ]")
	}
	return head
}

// Entry knows terms, rules, security policies and servers. No section has two such lists.
func (s Syntax) Entry(line *conftree.Section) (drivers.Entry, bool) {
	w := conftree.Words(s.Words(line.Line))
	n := naming(s.Words(line.Parent.Line), w)
	return drivers.Entry{Text: strings.Join(w[:n], " ")}, n > 0
}

// naming returns how many of a line's words name it as an entry of a list, or 0 if it is none.
func naming(section, line conftree.Words) int {
	switch {
	case len(line) == 0 || strings.HasPrefix(line[0], "apply-"):
		return 0
	case section.Like("name-server|radius-server|tacplus-server|server $"):
		return 1
	case line.Starts("term", "*"), line.Starts("rule", "*"), line.Starts("policy", "*") && section.Like("from-zone * to-zone *", "global $"):
		return 2
	}
	return 0
}

// IsPermanent knows what a commit adds by itself.
func (s Syntax) IsPermanent(line *conftree.Section) bool {
	if line.Parent.Parent == nil {
		return strings.HasPrefix(line.Line, "version ")
	}
	return strings.HasPrefix(line.Line, "uid ") && conftree.Words(s.Words(line.Parent.Line)).Starts("user")
}

// CheckSplice refuses a config that an override would not leave as it is.
func (Syntax) CheckSplice(running string) error {
	for t := range scan(running) {
		switch t.text {
		case hiddenSecret, hiddenPart:
			return errors.New("this login sees " + t.text + " for a part of the config, which the override that a removal takes would destroy; give its class the permissions 'all'")
		case "protect:":
			return errors.New("the config has a statement under 'protect', and a removal overrides the whole config; unprotect it, or remove the lines with 'delete'")
		}
	}
	return nil
}

// layout is how Junos prints a config. Only the device merges, so commands do nothing here.
type layout struct{}

func (layout) Indentation() string                                         { return "    " }
func (layout) Cut(printed, after string) (line, body, rest string)         { return printed, "", after }
func (layout) Join(line, body string) string                               { return strings.TrimPrefix(body+"\n"+line, "\n") }
func (layout) Reopens(string) bool                                         { return false }
func (layout) IsFiller(line string) bool                                   { return line == "" }
func (layout) Normalize(line string) []string                              { return []string{line} }
func (layout) Depth(command conftree.Command, _ int) int                   { return command.Depth }
func (layout) Apply(*conftree.Section, conftree.Command) *conftree.Section { return nil }

func (layout) Sequence(line *conftree.Section) string {
	if _, ok := (Syntax{}).Entry(line); ok {
		return "entries"
	}
	return ""
}

// Key is the whole line but its tags.
func (layout) Key(_ *conftree.Section, line string) string {
	for {
		tag, rest, found := strings.Cut(line, " ")
		if !found || !isTag(tag) {
			return line
		}
		line = rest
	}
}

func (layout) Enclose(indent, line, body, inner string) string {
	if body != "" {
		body = indent + body + "\n"
	}
	if inner == "" {
		return body + indent + line + ";\n"
	}
	return body + indent + line + " {\n" + inner + indent + "}\n"
}
