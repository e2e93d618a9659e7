package pyregexp

import "errors"

const categoryLetters = "dDsSwW"

var errBadRange = errors.New("bad character range")

// category returns the members of \d, \s, \w or their opposites, as they stand in a class.
func category(letter string, flags Flags) string {
	const beyond = "-\U0010ffff"
	if flags&ASCII == 0 {
		return `\` + letter
	}
	switch letter {
	case "d":
		return `0-9`
	case "D":
		return `\x00-\x2f\x3a` + beyond
	case "s":
		return `\x09-\x0d\x20`
	case "S":
		return `\x00-\x08\x0e-\x1f\x21` + beyond
	case "w":
		return `0-9A-Za-z_`
	default:
		return `\x00-\x2f\x3a-\x40\x5b-\x5e\x60\x7b` + beyond
	}
}

// class translates what follows an opening square bracket.
func (t *translator) class(flags Flags) error {
	t.out.WriteByte('[')
	if t.accept("^") {
		t.out.WriteByte('^')
	}
	for leading := true; leading || !t.accept("]"); leading = false {
		low, err := t.classMember(flags)
		if err != nil {
			return err
		}
		if len(t.rest) < 2 || t.rest[1] == ']' || !t.accept("-") {
			continue
		}
		t.out.WriteByte('-')
		high, err := t.classMember(flags)
		if err != nil {
			return err
		}
		if low < 0 || high < low {
			return errBadRange
		}
	}
	t.out.WriteByte(']')
	return nil
}

// classMember translates a character and returns it, or a category and returns -1.
func (t *translator) classMember(flags Flags) (r rune, err error) {
	if t.rest == "" {
		return 0, errors.New("missing ]")
	}
	if r = t.next(); r == '\\' {
		if letter := t.take(categoryLetters, 1); letter != "" {
			t.out.WriteString(category(letter, flags))
			return -1, nil
		}
		r, err = t.escapedCharacter()
	}
	t.literal(r)
	return r, err
}
