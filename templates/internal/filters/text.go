package filters

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

func center(text string, args value.Args) (any, error) {
	a := python.Read(args)
	width := a.IntOr("width", 80)
	if err := a.Done(); err != nil {
		return nil, err
	}
	return python.Center(text, " ", width)
}

func format(text string, args value.Args) (any, error) {
	switch {
	case args.Keywords.Len() == 0:
		return python.Percent(text, value.Tuple(args.Positional))
	case len(args.Positional) == 0:
		return python.Percent(text, args.Keywords)
	}
	return nil, errors.New("the arguments must be all positional or all named")
}

func replace(text string, args value.Args) (any, error) {
	a := python.Read(args)
	old, oldErr := python.Str(a.Value("old"))
	replacement, newErr := python.Str(a.Value("new"))
	count := a.IntOr("count", -1)
	if err := cmp.Or(a.Done(), oldErr, newErr); err != nil {
		return nil, err
	}
	return python.Replace(text, old, replacement, count)
}

// title differs from str.title: only a space, a hyphen or an opening bracket starts a word.
func title(text string) string {
	inWord := func(r rune) bool { return !python.IsSpace(r) && !strings.ContainsRune("-({[<", r) }
	return python.MapRuns(text, inWord, func(word string) string {
		initial := python.Prefix(word, 1)
		return python.Upper(initial) + python.Lower(word[len(initial):])
	})
}

func wordCount(text string, args value.Args) (any, error) {
	count := 0
	for range strings.FieldsFuncSeq(text, func(r rune) bool { return !python.IsWord(r) }) {
		count++
	}
	return count, python.NoArguments(args)
}

func indent(v any, args value.Args) (any, error) {
	a := python.Read(args)
	width, alsoFirst, alsoBlank := a.ValueOr("width", 4), a.BoolOr("first", false), a.BoolOr("blank", false)
	text, err := python.AsText(v)
	margin, marginErr := Margin("width", width)
	if err = cmp.Or(a.Done(), err, marginErr); err != nil {
		return nil, err
	}
	var out python.Builder
	start, wanted := "", alsoFirst
	for line := range python.Lines(text+"\n", false) {
		if start != "" {
			wanted = alsoBlank || line != ""
		}
		if out.Write(start); wanted {
			out.Write(margin)
		}
		out.Write(line)
		start = "\n"
	}
	return out.Text()
}

// Margin reads an argument that is a text, or a number of spaces.
func Margin(name string, width any) (_ string, err error) {
	if !python.Is[string](width) {
		if width, err = python.Binary(python.Multiply, " ", width); err != nil {
			return "", fmt.Errorf("the argument '%s': %w", name, err)
		}
	}
	return value.Str(width), nil
}

func truncate(v any, args value.Args) (any, error) {
	a := python.Read(args)
	length, splitWords := a.IntOr("length", 255), a.BoolOr("killwords", false)
	end, leeway := a.TextOr("end", "..."), a.IntOr("leeway", 5)
	if err := a.Done(); err != nil {
		return nil, err
	}
	room := length - utf8.RuneCountInString(end)
	if room < 0 || leeway < 0 {
		return nil, errors.New("the length must leave room for the end, and the leeway cannot be negative")
	}
	if size, err := python.Len(v); err != nil || size <= length+leeway {
		return v, err
	}
	text, ok := v.(string)
	if !ok {
		return nil, python.WrongType("a text", v)
	}
	kept := python.Prefix(text, room)
	if i := strings.LastIndexByte(kept, ' '); i >= 0 && !splitWords {
		kept = kept[:i]
	}
	return kept + end, nil
}
