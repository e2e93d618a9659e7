package ciscoconfig

import "strings"

// A draft is a certificate, a script or a job that is being typed. Its lines are stored, not carried out.
type draft struct {
	key, kind string
	braces    int // those of a script that are open
}

// Storing returns the kind of text that is being typed: "certificate", "script", "job" or "".
func (e *Editor) Storing() string { return e.draft.kind }

// startDraft keeps the body of a job, to which further lines are added.
func (n *Node) startDraft(s statement) {
	child := n.put(s.key(), s.text(), s.rule)
	if s.rule.traits["stores"] != "job" {
		child.Body = ""
	}
}

func (e *Editor) store(root *Node, line string) {
	d, word := &e.draft, strings.TrimSpace(line)
	n := e.Section(root)
	if n != nil {
		n = n.children[d.key]
	}
	d.braces += strings.Count(line, "{") - strings.Count(line, "}")
	switch {
	case d.kind == "job" && word == "end":
		e.draft, e.Ended = draft{}, true
	case n == nil, d.kind == "job" && (word == "exit" || word == "end-job"), d.kind == "certificate" && word == "quit", d.kind == "script" && d.braces <= 0:
		e.draft = draft{}
	case d.kind == "script":
		n.Body += "\n" + line
	case word == "":
	case d.kind == "certificate":
		n.Body += "\n  " + word
	default:
		n.Body += "\n" + word
	}
}

// closer is what is printed after a body that has no delimiter.
func (n *Node) closer() string {
	switch n.rule.traits["stores"] {
	case "certificate":
		return "\n  \tquit"
	case "script":
		return "\n}"
	case "job":
		return "\n\nend-job"
	}
	return ""
}

// applyMacro reads a smartport macro, which ends at any @.
func (n *Node) applyMacro(s statement, more More) error {
	const notice = "Enter macro commands one per line. End with the character '@'.\n"
	var body strings.Builder
	for line, ok := more(notice); ok; line, ok = more("") {
		last, _, closed := strings.Cut(line, "@")
		if body.WriteString("\n" + last); closed {
			n.put(s.key(), s.key(), s.rule).Body = body.String() + "@"
			return nil
		}
	}
	return ErrIncomplete
}
