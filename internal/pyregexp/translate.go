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
	_, err = t.alternatives(flags, 0)
	switch {
	case t.global != flags:
		return translate(pattern, t.global)
	case err != nil:
		return "", nil, fmt.Errorf("%w, near position %d", err, len(pattern)-len(t.rest))
	case t.rest != "":
		return "", nil, fmt.Errorf("unbalanced ) at position %d", len(pattern)-len(t.rest))
	}
	return t.out.String(), t.names, nil
}

// alternatives translates up to a closing bracket or the end, and counts the branches.
func (t *translator) alternatives(flags Flags, depth int) (branches int, err error) {
	if depth > value.MaxDepth {
		return 0, &value.LimitError{Limit: "nesting depth", Max: value.MaxDepth}
	}
	branches = 1
	repeatable := false
	for t.rest != "" && t.rest[0] != ')' && err == nil {
		switch {
		case flags&Verbose != 0 && t.take(" \t\n\r\v\f", len(t.rest)) != "":
		case flags&Verbose != 0 && t.accept("#"):
			t.until("\n")
		case t.accept("(?#"):
			if _, closed := t.until(")"); !closed {
				err = errors.New("a comment has no closing )")
			}
		case t.accept("|"):
			t.out.WriteByte('|')
			branches, repeatable = branches+1, false
		default:
			repeatable, err = t.element(flags, depth, repeatable)
		}
	}
	return branches, err
}

// element translates an atom or a quantifier, and reports whether a quantifier may follow.
func (t *translator) element(flags Flags, depth int, repeatable bool) (bool, error) {
	quantifier, err := t.quantifier()
	if err != nil {
		return false, err
	}
	if quantifier != "" {
		if !repeatable {
			return false, errors.New("nothing to repeat")
		}
		t.out.WriteString(quantifier)
		if t.accept("?") {
			t.out.WriteByte('?')
		}
		return false, nil
	}
	if t.anchor(flags) {
		return false, nil
	}
	switch r := t.next(); r {
	case '(':
		return t.group(flags, depth)
	case '[':
		return true, t.class(flags)
	case '\\':
		return true, t.escape(flags)
	case '.':
		t.out.WriteString(choose(flags, DotAll, `(?s:.)`, `.`))
	default:
		t.out.WriteString(literal(r))
	}
	return true, nil
}

// quantifier reads one, if there is one. A brace that starts none is a literal.
func (t *translator) quantifier() (string, error) {
	if mark := t.take("*+?", 1); mark != "" {
		return mark, nil
	}
	ahead := t.scanner
	if ahead.accept("{}") || !ahead.accept("{") {
		return "", nil
	}
	least := ahead.take(decimalDigits, MaxPattern)
	most := least
	if ahead.accept(",") {
		most = ahead.take(decimalDigits, MaxPattern)
	}
	if !ahead.accept("}") {
		return "", nil
	}
	t.scanner = ahead
	low, _ := strconv.Atoi(least) // 0 if absent, and the largest int on overflow
	high, _ := strconv.Atoi(most)
	if max(low, high) > MaxRepeat {
		return "", &value.LimitError{Limit: "repeat count", Max: MaxRepeat}
	}
	if most != "" && high < low {
		return "", errors.New("the least repeat is greater than the most")
	}
	return "{" + cmp.Or(least, "0") + "," + most + "}", nil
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
func (t *translator) group(flags Flags, depth int) (bool, error) {
	switch {
	case !t.accept("?"):
		return true, t.capture("", flags, depth)
	case t.accept("P<"):
		name, _ := t.until(">")
		if !isIdentifier(name) || slices.Contains(t.names, name) {
			return false, fmt.Errorf("the group name %q is invalid or taken", name)
		}
		return true, t.capture(name, flags, depth)
	case t.accept("P="):
		name, closed := t.until(")")
		if !closed || !isIdentifier(name) {
			return false, fmt.Errorf("bad reference to the group %q", name)
		}
		return true, t.backreference(name)
	case t.accept("("):
		return true, t.conditional(flags, depth)
	}
	for _, kind := range []string{":", "=", "!", "<=", "<!"} {
		if t.accept(kind) {
			_, err := t.enclosed("(?"+kind, flags, depth)
			return true, err
		}
	}
	return t.inlineFlags(flags, depth)
}

func (t *translator) enclosed(opening string, flags Flags, depth int) (branches int, err error) {
	t.out.WriteString(opening)
	branches, err = t.alternatives(flags, depth+1)
	if err == nil && !t.accept(")") {
		err = errors.New("missing )")
	}
	if branches == 1 && strings.HasPrefix(opening, "(?(") {
		t.out.WriteByte('|') // without it, the engine skips places where a condition matches nothing
	}
	t.out.WriteByte(')')
	return branches, err
}

func (t *translator) capture(name string, flags Flags, depth int) error {
	t.open = append(t.open, len(t.names))
	t.names = append(t.names, name)
	_, err := t.enclosed("(", flags, depth)
	t.open = t.open[:len(t.open)-1]
	return err
}

func (t *translator) backreference(reference string) error {
	n, err := groupNumber(t.names, reference)
	if err != nil {
		return err
	}
	if slices.Contains(t.open, n) {
		return errors.New("a group refers to itself")
	}
	fmt.Fprintf(&t.out, `\k<%d>`, n)
	return nil
}

// conditional translates (?(group)yes|no).
func (t *translator) conditional(flags Flags, depth int) error {
	reference, _ := t.until(")")
	n, err := groupNumber(t.names, reference)
	if err != nil || n == 0 {
		return fmt.Errorf("a condition cannot test the group %q", reference)
	}
	branches, err := t.enclosed(fmt.Sprintf("(?(%d)", n), flags, depth)
	if err == nil && branches > 2 {
		return errors.New("a condition has more than two branches")
	}
	return err
}

// inlineFlags translates (?imsx) and (?ims-x:...).
func (t *translator) inlineFlags(flags Flags, depth int) (bool, error) {
	before := t.rest
	on, off := t.flagLetters(), Flags(0)
	if t.rest != before && t.accept(")") {
		t.global |= on
		return false, nil
	}
	if t.accept("-") {
		off = t.flagLetters()
	}
	if !t.accept(":") {
		return false, errors.New("unknown extension after (?")
	}
	flags = (flags | on) &^ off
	_, err := t.enclosed(choose(flags, IgnoreCase, "(?i:", "(?-i:"), flags, depth)
	return true, err
}

func (t *translator) flagLetters() (flags Flags) {
	const letters = "imsxau"
	for _, letter := range t.take(letters, MaxPattern) {
		flags |= [...]Flags{IgnoreCase, Multiline, DotAll, Verbose, ASCII, 0}[strings.IndexRune(letters, letter)]
	}
	return flags
}

func (t *translator) escape(flags Flags) error {
	if t.atGroupNumber() {
		return t.backreference(t.take(decimalDigits, 2))
	}
	if letter := t.take(categoryLetters, 1); letter != "" {
		t.out.WriteString(category(letter, flags))
		return nil
	}
	r, err := t.escapedCharacter()
	t.out.WriteString(literal(r))
	return err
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
