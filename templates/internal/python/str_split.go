package python

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"goproxy/value"
)

var errEmptySeparator = errors.New("the separator is empty")

// A splitter cuts text at most limit times, at white space if the separator is empty.
type splitter func(text, separator string, limit int) []any

func splitting(split splitter) method[string] {
	return func(text string, args value.Args) (any, error) {
		a := Read(args)
		separator, given := a.LookupText("sep")
		limit := a.IntOr("maxsplit", -1)
		if err := a.Done(); err != nil {
			return nil, err
		}
		if given && separator == "" {
			return nil, errEmptySeparator
		}
		if limit < 0 || limit > value.MaxNodes {
			limit = value.MaxNodes
			if err := checkSplit(text, separator); err != nil {
				return nil, err
			}
		}
		return value.NewList(split(text, separator, limit)...), nil
	}
}

func checkSplit(text, separator string) error {
	switch {
	case len(text) < value.MaxNodes:
		return nil
	case separator != "":
		return value.CheckItems(strings.Count(text, separator) + 1)
	}
	return value.CheckItems(count(strings.FieldsFuncSeq(text, IsSpace)))
}

func count(texts iter.Seq[string]) (n int) {
	for range texts {
		n++
	}
	return n
}

func splitLeft(text, separator string, limit int) []any {
	pieces := make([]any, 0, 4)
	if separator != "" {
		for len(pieces) < limit {
			piece, rest, found := strings.Cut(text, separator)
			if !found {
				break
			}
			pieces, text = append(pieces, piece), rest
		}
		return append(pieces, text)
	}
	for {
		if text = strings.TrimLeftFunc(text, IsSpace); text == "" {
			return pieces
		}
		end := strings.IndexFunc(text, IsSpace)
		if end < 0 || len(pieces) == limit {
			return append(pieces, text)
		}
		pieces, text = append(pieces, text[:end]), text[end:]
	}
}

func splitRight(text, separator string, limit int) []any {
	var pieces []any
	for {
		var end, start int // of what remains, and of the piece after it
		if separator != "" {
			end = strings.LastIndex(text, separator)
			start = end + len(separator)
		} else {
			if text = strings.TrimRightFunc(text, IsSpace); text == "" {
				break
			}
			end = strings.LastIndexFunc(text, IsSpace)
			start = len(strings.TrimRightFunc(text, func(r rune) bool { return !IsSpace(r) }))
		}
		if end < 0 || len(pieces) == limit {
			pieces = append(pieces, text)
			break
		}
		pieces, text = append(pieces, text[start:]), text[:end]
	}
	slices.Reverse(pieces)
	return pieces
}

func strSplitLines(text string, args value.Args) (any, error) {
	a := Read(args)
	lines := Lines(text, a.BoolOr("keepends", false))
	if err := a.Done(); err != nil {
		return nil, err
	}
	if len(text) > value.MaxNodes {
		if err := value.CheckItems(count(lines)); err != nil {
			return nil, err
		}
	}
	return value.ListOf(slices.Collect(lines)), nil
}

// Lines yields the lines of text, as Python's splitlines finds them.
func Lines(text string, keepEnds bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			end, next := lineEnd(rest)
			if keepEnds {
				end = next
			}
			if !yield(rest[:end]) {
				return
			}
			rest = rest[next:]
		}
	}
}

// lineEnd returns where the first line ends, and where the next begins.
func lineEnd(text string) (end, next int) {
	for i, r := range text {
		if value.IsLineBreak(r) {
			if strings.HasPrefix(text[i:], "\r\n") {
				return i, i + 2
			}
			return i, i + utf8.RuneLen(r)
		}
	}
	return len(text), len(text)
}

func readSeparator(args value.Args) (string, error) {
	a := Read(args)
	separator := a.Text("sep")
	if separator == "" {
		a.fail(errEmptySeparator)
	}
	return separator, a.Done()
}

func strPartition(text string, args value.Args) (any, error) {
	separator, err := readSeparator(args)
	if before, after, found := strings.Cut(text, separator); found {
		return value.Tuple{before, separator, after}, err
	}
	return value.Tuple{text, "", ""}, err
}

func strRightPartition(text string, args value.Args) (any, error) {
	separator, err := readSeparator(args)
	if i := strings.LastIndex(text, separator); i >= 0 {
		return value.Tuple{text[:i], separator, text[i+len(separator):]}, err
	}
	return value.Tuple{"", "", text}, err
}
