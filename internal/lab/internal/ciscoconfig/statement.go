package ciscoconfig

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/lab/internal/syntax"
)

// ErrDuplicateSequence refuses an entry of an access list whose number another has.
var ErrDuplicateSequence = errors.New("duplicate sequence number")

// A statement is a line that a rule has accepted.
type statement struct {
	match
	verb string // "", "no" or "default"
	rule rule
	raw  string
}

func (s statement) text() string { return strings.Join(s.words, " ") }

func (s statement) key() string {
	if s.rule.is("classmap") { // its name identifies it, however it matches
		return strings.Join(slices.DeleteFunc(slices.Clone(s.words), IsMatchType), " ")
	}
	if s.keyed < 0 {
		return s.text()
	}
	return strings.Join(s.words[:s.keyed], " ")
}

// IsMatchType reports whether a word says how a class map combines its lines.
func IsMatchType(word string) bool { return word == "match-all" || word == "match-any" }

// WithMatchType completes a class map that was typed without a match type: it keeps its old one, or matches all.
func WithMatchType(words []string, old string) []string {
	switch {
	case slices.ContainsFunc(words, IsMatchType):
		return words
	case old != "":
		return strings.Fields(old)
	}
	return slices.Insert(slices.Clone(words), len(words)-1, "match-all")
}

func (n *Node) parse(typed []string) (s statement, err error) {
	m := n.mode()
	if typed[0] == "no" || typed[0] == "default" {
		s.verb, typed = typed[0], typed[1:]
	}
	if len(typed) == 1 {
		if kind, number := SplitPort(typed[0]); kind == "vlan" && number != "" { // "vlan100" needs no space
			typed = []string{kind, number}
		}
	}
	s.match, err = m.find(typed, func(c match) bool {
		r := m.values[c.index]
		namesLine := c.keyed >= 0 || r.is("bulk") && len(c.words) > 1 || r.is("entry") && c.keywords[0] == ""
		return c.whole || s.verb != "" && namesLine
	})
	if invalid, ok := errors.AsType[*InvalidError](err); ok && s.verb != "" {
		invalid.Word++
	}
	if err != nil {
		return s, err
	}
	s.rule = m.values[s.index]
	if from, to, ok := strings.Cut(s.rule.traits["as"], ">"); ok {
		s.words = strings.Fields(to + strings.TrimPrefix(s.text(), from))
		if s.keyed >= 0 {
			s.keyed += strings.Count(to, " ") - strings.Count(from, " ")
		}
	}
	return s, nil
}

// each returns one statement for each VLAN or port that s names, or else s.
func (n *Node) each(s statement) (all []statement, err error) {
	switch {
	case s.rule.is("vlans"):
		for _, id := range syntax.ParseVLANs(s.words[1]) {
			s.words = []string{s.words[0], strconv.Itoa(id)}
			all = append(all, s)
		}
	case s.rule.is("ports"):
		for _, name := range PortsIn(s.words[len(s.words)-1]) {
			one, err := n.parse([]string{"interface", name})
			if one.verb = s.verb; err != nil || n.altersHardware(one) {
				return nil, &InvalidError{Word: len(s.words) - 1}
			}
			all = append(all, one)
		}
	default:
		all = append(all, s)
	}
	return all, nil
}

// altersHardware reports whether an interface's line would add or remove a physical port.
func (n *Node) altersHardware(s statement) bool {
	return isHardware(s.words[1]) && (n.children[s.key()] == nil || s.verb == "no")
}

func (n *Node) apply(s statement, more More) error {
	key, old := s.key(), ""
	if child := n.children[key]; child != nil {
		old = child.Line
	}
	switch {
	case s.rule.is("port") && s.verb == "default" && old != "":
		n.children[key].children = nil
		return nil
	case s.rule.is("port") && n.altersHardware(s):
		return &InvalidError{Word: 1}
	case s.rule.is("entry"):
		return n.applyEntry(s)
	case s.verb != "":
		n.remove(s)
		return nil
	case s.rule.is("banner"):
		return n.applyBanner(s, more)
	case s.rule.is("macro"):
		return n.applyMacro(s, more)
	case s.rule.is("stores"):
		n.startDraft(s)
		return nil
	case s.rule.is("allowed"):
		s.words = editVLANs(s.words, strings.TrimPrefix(old, key+" "))
	case s.rule.is("verbatim"):
		s.words = append(s.words[:s.keyed], strings.TrimSpace(syntax.SkipWords(s.raw, s.keyed)))
	default:
		s.words = n.grammar.Store(s.words, old)
	}
	if s.rule.is("on") || s.rule.is("default") && s.text() == key+" "+s.rule.traits["default"] {
		delete(n.children, key)
	} else {
		n.put(key, s.text(), s.rule)
	}
	return nil
}

func isHardware(port string) bool {
	return (strings.Contains(port, "Ethernet") || strings.HasPrefix(port, "mgmt")) && !strings.Contains(port, ".")
}

func (n *Node) remove(s statement) {
	key := s.key()
	delete(n.children, key)
	if s.rule.is("bulk") {
		maps.DeleteFunc(n.children, func(_ string, child *Node) bool { return strings.HasPrefix(child.Line, key+" ") })
	}
	if s.verb == "no" && (s.rule.is("on") || s.rule.is("both")) {
		n.put(key, "no "+key, s.rule)
	}
	if feature, ok := strings.CutPrefix(key, "feature "); ok || key == "nv overlay evpn" {
		n.dropFeature(feature)
	}
}

func (n *Node) dropFeature(name string) {
	maps.DeleteFunc(n.children, func(_ string, child *Node) bool {
		child.dropFeature(name)
		return child.rule.traits["needs"] == name
	})
}

// applyEntry numbers the entries of an access list in tens, and keeps each rule once.
func (n *Node) applyEntry(s statement) error {
	number, text := "", s.text()
	if _, err := strconv.Atoi(s.words[0]); err == nil {
		number, text = s.words[0], strings.Join(s.words[1:], " ")
	}
	last, twin := 0, ""
	for key, child := range n.children {
		if sequence, err := strconv.Atoi(key); err == nil {
			last = max(last, sequence)
		}
		if child.Line == key+" "+text {
			twin = key
		}
	}
	switch {
	case n.grammar.RemarksShare && strings.HasPrefix(text, "remark "):
		n.applySharedRemark(s, number, last, text)
	case s.verb != "":
		gone := cmp.Or(number, twin)
		maps.DeleteFunc(n.children, func(key string, _ *Node) bool { return key == gone || strings.HasPrefix(key, gone+" remark ") })
	case twin != "":
	case n.children[number] != nil:
		return ErrDuplicateSequence
	default:
		number = cmp.Or(number, strconv.Itoa(last+10))
		n.put(number, number+" "+text, s.rule)
	}
	return nil
}

// applySharedRemark files a remark under its whole line, so that its number stays free for a rule.
func (n *Node) applySharedRemark(s statement, number string, last int, text string) {
	if s.verb == "" {
		line := cmp.Or(number, strconv.Itoa(last+10)) + " " + text
		n.put(line, line, s.rule)
		return
	}
	maps.DeleteFunc(n.children, func(key string, _ *Node) bool {
		own, rest, _ := strings.Cut(key, " ")
		return rest == text && (number == "" || number == own)
	})
}

// entryOrder puts the remarks with a rule's number before it, as they were typed.
func entryOrder(a, b *Node) int {
	place := func(entry *Node) (number, within int) {
		first, text, _ := strings.Cut(entry.Line, " ")
		number, _ = strconv.Atoi(first) // applyEntry has put it there
		if strings.HasPrefix(text, "remark ") {
			return number, entry.serial
		}
		return number, math.MaxInt
	}
	aNumber, aWithin := place(a)
	bNumber, bWithin := place(b)
	return cmp.Or(cmp.Compare(aNumber, bNumber), cmp.Compare(aWithin, bWithin))
}

// applyBanner takes the first character after the banner's name as the delimiter, and reads up to the next.
func (n *Node) applyBanner(s statement, more More) error {
	text := syntax.SkipWords(s.raw, s.keyed)
	delimiter := text[:1]
	notice := "Enter TEXT message.  End with the character '" + delimiter + "'.\n"
	var body strings.Builder
	for line, ok := text[1:], true; ok; line, ok = more(notice) {
		last, _, closed := strings.Cut(line, delimiter)
		if body.WriteString(last); closed {
			banner := n.put(s.key(), s.key(), s.rule)
			banner.Body, banner.Delimiter = body.String(), cmp.Or(n.grammar.Delimiter, delimiter)
			return nil
		}
		if body.Len() > len(text)-1 {
			notice = ""
		}
		body.WriteString("\n")
	}
	return ErrIncomplete
}

// editVLANs works out a line that ends in "add LIST", "remove LIST" or "except LIST", given the list so far.
func editVLANs(words []string, old string) []string {
	verb := words[len(words)-2]
	if verb != "add" && verb != "remove" && verb != "except" {
		return words
	}
	list := syntax.EditVLANs(cmp.Or(old, syntax.AllVLANs), verb, syntax.ParseVLANs(words[len(words)-1]))
	if list == syntax.AllVLANs {
		list = "all"
	}
	return append(words[:len(words)-2], list)
}
