package python

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"goproxy/value"
)

// Upper is text.upper().
func Upper(text string) string {
	if !strings.ContainsFunc(text, mayExpand) {
		return strings.ToUpper(text)
	}
	return cases.Upper(language.Und).String(text)
}

// mayExpand covers the characters whose capital is several, which only the slow tables know.
func mayExpand(r rune) bool {
	return r >= 'ß' && (r >= 'ẖ' || strings.ContainsRune("ßŉǰΐΰև", r))
}

// Lower is text.lower().
func Lower(text string) string {
	if !strings.ContainsAny(text, "İΣ") { // the one expands, and the other depends on its place
		return strings.ToLower(text)
	}
	return cases.Lower(language.Und).String(text)
}

// Capitalize is text.capitalize().
func Capitalize(text string) string {
	initial := Prefix(text, 1)
	// The text is lowered whole, since a sigma's form depends on the letters around it.
	rest := strings.TrimPrefix(Lower(text), Lower(initial))
	if !strings.ContainsFunc(initial, mayExpand) {
		return strings.ToTitle(initial) + rest
	}
	return cases.Title(language.Und).String(initial) + rest
}

func title(text string) string {
	return MapRuns(text, isCased, Capitalize)
}

func swapCase(text string) string {
	var out strings.Builder
	lowered := Lower(text) // whole, for the sake of sigmas
	for character := range strings.SplitSeq(text, "") {
		lower := Prefix(lowered, utf8.RuneCountInString(Lower(character)))
		lowered = lowered[len(lower):]
		switch {
		case IsUpper(character):
			out.WriteString(lower)
		case IsLower(character):
			out.WriteString(Upper(character))
		default:
			out.WriteString(character)
		}
	}
	return out.String()
}

// MapRuns changes each longest run of characters that belong, and keeps the others.
func MapRuns(text string, belongs func(rune) bool, change func(string) string) string {
	var out strings.Builder
	for {
		start := strings.IndexFunc(text, belongs)
		if start < 0 {
			return out.String() + text
		}
		rest := strings.TrimLeftFunc(text[start:], belongs)
		out.WriteString(text[:start])
		out.WriteString(change(text[start : len(text)-len(rest)]))
		text = rest
	}
}

func padding(align func(text, fill string, width int) (string, error)) method[string] {
	return func(text string, args value.Args) (any, error) {
		a := Read(args)
		width, fill := a.Int("width"), a.TextOr("fillchar", " ")
		if err := a.Done(); err != nil {
			return nil, err
		}
		if utf8.RuneCountInString(fill) != 1 {
			return nil, errors.New("the fill must be one character")
		}
		return align(text, fill, width)
	}
}

// Center is text.center(width, fill).
func Center(text, fill string, width int) (string, error) {
	// Unlike format's ^, an odd width puts the spare fill on the left.
	gap := max(0, width-utf8.RuneCountInString(text))
	return surround(text, fill, gap/2+gap&width&1, gap)
}

// pad widens text, which goes left (<), right (>) or in the middle (^).
func pad(text, fill string, width int, align byte) (string, error) {
	gap := max(0, width-utf8.RuneCountInString(text))
	switch align {
	case '<':
		return surround(text, fill, 0, gap)
	case '^':
		return surround(text, fill, gap/2, gap)
	}
	return surround(text, fill, gap, gap)
}

func surround(text, fill string, left, total int) (string, error) {
	if err := value.CheckText(len(text) + product(len(fill), total)); err != nil {
		return "", err
	}
	return strings.Repeat(fill, left) + text + strings.Repeat(fill, total-left), nil
}

func strZeroFill(text string, args value.Args) (any, error) {
	a := Read(args)
	width := a.Int("width")
	if err := a.Done(); err != nil {
		return nil, err
	}
	sign, digits := value.CutSign(text)
	digits, err := pad(digits, "0", width-len(sign), '>')
	return sign + digits, err
}

func strExpandTabs(text string, args value.Args) (any, error) {
	a := Read(args)
	size := a.IntOr("tabsize", 8)
	if err := a.Done(); err != nil {
		return nil, err
	}
	var out Builder
	for out.Err() == nil {
		before, after, found := strings.Cut(text, "\t")
		out.Write(before)
		if !found {
			break
		}
		if size > 0 {
			column := utf8.RuneCountInString(before[strings.LastIndexAny(before, "\r\n")+1:])
			out.Add(Repeat(" ", size-column%size))
		}
		text = after
	}
	return out.Text()
}

func strMakeTrans(_ string, args value.Args) (any, error) {
	a := Read(args)
	source := a.Value("x")
	to, paired := a.LookupText("y")
	unwanted := a.TextOr("z", "")
	if err := a.Done(); err != nil {
		return nil, err
	}
	if d, ok := source.(*value.Dict); ok && !paired {
		return tableFromDict(d)
	}
	from, ok := source.(string)
	if !ok || !paired || utf8.RuneCountInString(from) != utf8.RuneCountInString(to) {
		return nil, errors.New("expected a dict, or two texts of equal length")
	}
	table := &value.Dict{}
	for _, r := range from {
		replacement, size := utf8.DecodeRuneInString(to)
		table.Set(int(r), int(replacement))
		to = to[size:]
	}
	for _, r := range unwanted {
		table.Set(int(r), nil)
	}
	return table, nil
}

func tableFromDict(d *value.Dict) (any, error) {
	table := &value.Dict{}
	for key, replacement := range d.All() {
		if text, ok := key.(string); ok && utf8.RuneCountInString(text) == 1 {
			key = int([]rune(text)[0])
		}
		if _, ok := smallInt(key); !ok {
			return nil, errors.New("each key must be one character or an integer")
		}
		table.Set(key, replacement)
	}
	return table, nil
}

func strTranslate(text string, table any) (any, error) {
	if _, err := Len(table); err != nil {
		return nil, WrongType("a table", table)
	}
	var out Builder
	for _, r := range text {
		if out.Err() != nil {
			break
		}
		replacement, found := element(table, int(r))
		if !found {
			replacement = string(r)
		}
		switch replacement := replacement.(type) {
		case nil:
		case string:
			out.Write(replacement)
		default:
			out.Add(character(replacement))
		}
	}
	return out.Text()
}

// character is Python's chr.
func character(code any) (string, error) {
	n, ok := index(code)
	if !ok {
		return "", WrongType("a character code", code)
	}
	if n < 0 || n > unicode.MaxRune {
		return "", errors.New("the character code is out of range")
	}
	return string(rune(n)), nil
}
