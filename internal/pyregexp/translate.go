package pyregexp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"goproxy/value"
)

// translator rewrites a Python pattern in regexp2's .NET syntax. It drops the
// groups' names, because .NET numbers named groups after all the others.
type translator struct {
	scanner
	out    strings.Builder
	global Flags    // for the whole pattern; (?i) adds to them wherever it stands
	names  []string // by group number
	open   []int    // capturing groups that are not closed yet
}

func translate(pattern string, flags Flags) (expression string, names []string, err error) {
	if len(pattern) > MaxPattern {
		return "", nil, &value.LimitError{Limit: "pattern size in bytes", Max: MaxPattern}
	}
	t := translator{scanner: scanner{rest: pattern}, global: flags, names: []string{""}}
	if flags&IgnoreCase != 0 {
		t.out.WriteString("(?i)")
	}
	t.alternatives(flags, 0)
	switch {
	case t.global != flags:
		return translate(pattern, t.global)
	case t.err != nil:
		return "", nil, fmt.Errorf("%w, near position %d", t.err, len(pattern)-t.unread)
	case t.rest != "":
		return "", nil, fmt.Errorf("unbalanced ) at position %d", len(pattern)-len(t.rest))
	}
	return t.out.String(), t.names, nil
}

// alternatives translates up to a closing bracket or the end, and counts the branches.
func (t *translator) alternatives(flags Flags, depth int) (branches int) {
	if depth > value.MaxDepth {
		t.fail(&value.LimitError{Limit: "nesting depth", Max: value.MaxDepth})
	}
	branches = 1
	repeatable := false
	for t.rest != "" && t.rest[0] != ')' {
		switch {
		case flags&Verbose != 0 && t.take(" \t\n\r\v\f", len(t.rest)) != "":
		case flags&Verbose != 0 && t.accept("#"):
			t.until("\n")
		case t.accept("(?#"):
			if _, closed := t.until(")"); !closed {
				t.fail(errors.New("a comment has no closing )"))
			}
		case t.accept("|"):
			t.out.WriteByte('|')
			branches, repeatable = branches+1, false
		default:
			repeatable = t.element(flags, depth, repeatable)
		}
	}
	return branches
}

// element translates an atom or a quantifier, and reports whether a quantifier may follow.
func (t *translator) element(flags Flags, depth int, repeatable bool) bool {
	if quantifier := t.quantifier(); quantifier != "" {
		if !repeatable {
			t.fail(errors.New("nothing to repeat"))
		}
		t.out.WriteString(quantifier)
		if t.accept("?") {
			t.out.WriteByte('?')
		}
		return false
	}
	if t.anchor(flags) {
		return false
	}
	switch r := t.next(); r {
	case '(':
		return t.group(flags, depth)
	case '[':
		t.class(flags)
	case '\\':
		t.escape(flags)
	case '.':
		t.out.WriteString(choose(flags, DotAll, `(?s:.)`, `.`))
	default:
		t.out.WriteString(literal(r))
	}
	return true
}

// quantifier reads one, if there is one. A brace that starts none is a literal.
func (t *translator) quantifier() string {
	if mark := t.take("*+?", 1); mark != "" {
		return mark
	}
	ahead := t.scanner
	if ahead.accept("{}") || !ahead.accept("{") {
		return ""
	}
	least := ahead.take(decimalDigits, MaxPattern)
	most := least
	if ahead.accept(",") {
		most = ahead.take(decimalDigits, MaxPattern)
	}
	if !ahead.accept("}") {
		return ""
	}
	t.scanner = ahead
	low, _ := strconv.Atoi(least) // 0 if absent, and the largest int on overflow
	high, _ := strconv.Atoi(most)
	if max(low, high) > MaxRepeat {
		t.fail(&value.LimitError{Limit: "repeat count", Max: MaxRepeat})
	}
	if most != "" && high < low {
		t.fail(errors.New("the least repeat is greater than the most"))
	}
	return "{" + cmp.Or(least, "0") + "," + most + "}"
}

func (t *translator) anchor(flags Flags) bool {
	switch {
	case t.accept("^"):
		t.out.WriteString(choose(flags, Multiline, `(?m:^)`, `\A`))
	case t.accept("$"):
		t.out.WriteString(choose(flags, Multiline, `(?m:$)`, `\Z`))
	case t.accept(`\A`):
		t.out.WriteString(`\A`)
	case t.accept(`\Z`):
		t.out.WriteString(`\z`)
	case t.accept(`\b`):
		t.out.WriteString(boundary(flags))
	case t.accept(`\B`):
		t.out.WriteString(`(?!` + boundary(flags) + `|\A\z)`)
	default:
		return false
	}
	return true
}

func boundary(flags Flags) string {
	return fmt.Sprintf(`(?:(?<=%s)(?!%[1]s)|(?<!%[1]s)(?=%[1]s))`, category("w", flags))
}

// group translates what follows an opening bracket, and reports whether a quantifier may follow.
func (t *translator) group(flags Flags, depth int) bool {
	switch start := t.rest; {
	case !t.accept("?"):
		t.capture("", flags, depth)
	case t.accept("P<"):
		name, _ := t.until(">")
		if !isIdentifier(name) || slices.Contains(t.names, name) {
			t.fail(fmt.Errorf("the group name %q is invalid or taken", name))
		}
		t.capture(name, flags, depth)
	case t.accept("P="):
		name, closed := t.until(")")
		if !closed || !isIdentifier(name) {
			t.fail(fmt.Errorf("bad reference to the group %q", name))
		}
		t.backreference(name)
	case t.accept("("):
		t.conditional(flags, depth)
	case t.accept(":"), t.accept("="), t.accept("!"), t.accept("<="), t.accept("<!"):
		t.enclosed("("+start[:len(start)-len(t.rest)], flags, depth)
	default:
		return t.inlineFlags(flags, depth)
	}
	return true
}

func (t *translator) enclosed(opening string, flags Flags, depth int) (branches int) {
	t.out.WriteString(opening)
	branches = t.alternatives(flags, depth+1)
	if !t.accept(")") {
		t.fail(errors.New("missing )"))
	}
	if branches == 1 && strings.HasPrefix(opening, "(?(") {
		t.out.WriteByte('|') // without it, the engine skips places where a condition matches nothing
	}
	t.out.WriteByte(')')
	return branches
}

func (t *translator) capture(name string, flags Flags, depth int) {
	t.open = append(t.open, len(t.names))
	t.names = append(t.names, name)
	t.enclosed("(", flags, depth)
	t.open = t.open[:len(t.open)-1]
}

func (t *translator) backreference(reference string) {
	n, err := groupNumber(t.names, reference)
	t.fail(err)
	if slices.Contains(t.open, n) {
		t.fail(errors.New("a group refers to itself"))
	}
	fmt.Fprintf(&t.out, `\k<%d>`, n)
}

// conditional translates (?(group)yes|no).
func (t *translator) conditional(flags Flags, depth int) {
	reference, _ := t.until(")")
	n, err := groupNumber(t.names, reference)
	if err != nil || n == 0 {
		t.fail(fmt.Errorf("a condition cannot test the group %q", reference))
	}
	if t.enclosed(fmt.Sprintf("(?(%d)", n), flags, depth) > 2 {
		t.fail(errors.New("a condition has more than two branches"))
	}
}

// inlineFlags translates (?imsx) and (?ims-x:...).
func (t *translator) inlineFlags(flags Flags, depth int) bool {
	before := t.rest
	on, off := t.flagLetters(), Flags(0)
	if t.rest != before && t.accept(")") {
		t.global |= on
		return false
	}
	if t.accept("-") {
		off = t.flagLetters()
	}
	if !t.accept(":") {
		t.fail(errors.New("unknown extension after (?"))
	}
	flags = (flags | on) &^ off
	t.enclosed(choose(flags, IgnoreCase, "(?i:", "(?-i:"), flags, depth)
	return true
}

func (t *translator) flagLetters() (flags Flags) {
	const letters = "imsxau"
	for _, letter := range t.take(letters, MaxPattern) {
		flags |= [...]Flags{IgnoreCase, Multiline, DotAll, Verbose, ASCII, 0}[strings.IndexRune(letters, letter)]
	}
	return flags
}

func (t *translator) escape(flags Flags) {
	if t.atGroupNumber() {
		t.backreference(t.take(decimalDigits, 2))
	} else if letter := t.take(categoryLetters, 1); letter != "" {
		t.out.WriteString(category(letter, flags))
	} else {
		t.out.WriteString(literal(t.escapedCharacter()))
	}
}

func choose(flags, flag Flags, with, without string) string {
	if flags&flag != 0 {
		return with
	}
	return without
}

func isIdentifier(name string) bool {
	for i, r := range name {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return name != ""
}
