// Package cmdline reads a function's arguments from the words of a command
// line, as salt and salt-call do.
//
// A word is a keyword if it has the form NAME=VALUE. Values are read as YAML,
// with the traps that files have: 65000:10 is a number unless it is quoted.
// But None is null, only a leading bracket or brace makes a collection, and
// whatever does not parse stays text.
package cmdline

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"unicode"
	"unicode/utf8"

	"goproxy/value"
)

// Parse returns the arguments that words stand for. The last of a repeated
// keyword wins. It fails only on a word that is not UTF-8, or is past a limit
// of package value; the error gives the word's position, never its text.
func Parse(words []string) (value.Args, error) {
	args, written := value.Args{Keywords: &value.Dict{}}, value.Args{Keywords: &value.Dict{}}
	for i, word := range words {
		if !utf8.ValidString(word) {
			return value.Args{}, fmt.Errorf("argument %d is not valid UTF-8", i+1)
		}
		name, text := splitKeyword(word)
		doc, err := read(text)
		if err != nil {
			return value.Args{}, fmt.Errorf("argument %d: %w", i+1, err)
		}
		if len(doc.Misreads) > 0 {
			args.Written = &written
		}
		add(&args, name, doc.Value)
		add(&written, name, doc.AsWritten())
	}
	return args, nil
}

func add(args *value.Args, name string, v any) {
	if name == "" {
		args.Positional = append(args.Positional, keepJobID(v))
	} else {
		args.Keywords.Set(name, v)
	}
}

// splitKeyword splits NAME=VALUE. Any other word is all text, with no name.
func splitKeyword(word string) (name, text string) {
	name, text, found := strings.Cut(word, "=")
	text = strings.TrimSuffix(text, "\n")
	if !found || !isName(name) || strings.HasPrefix(text, "=") || strings.Contains(text, "\n") {
		return "", word
	}
	return name, text
}

func isName(name string) bool {
	for i, r := range name {
		inWord := r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r)
		if i == 0 && (!inWord || unicode.IsDigit(r)) || !inWord && r != '.' && r != '-' {
			return false
		}
	}
	return name != ""
}

func read(text string) (value.Document, error) {
	if text == "None" {
		return value.Document{}, nil
	}
	if isVerbatim(text) {
		return value.Document{Value: text}, nil
	}
	doc, err := value.ReadYAML(text)
	if limit, ok := errors.AsType[*value.LimitError](err); ok {
		return doc, limit
	}
	if err == nil && isMeant(doc.Value, text) {
		return doc, nil
	}
	return value.Document{Value: text}, nil
}

// isVerbatim recognises texts that YAML would accept, but spoil.
func isVerbatim(text string) bool {
	trimmed := strings.TrimSpace(text)
	switch {
	case trimmed == "", trimmed == "---", trimmed == "...", text == "|", text == "!":
		return true
	case strings.Contains(text, "_") && strings.Trim(trimmed, "0123456789_") == "":
		return true
	}
	return strings.ContainsAny(text, "\t\r\n")
}

// isMeant reports whether v, which YAML made of text, is what the user wanted.
func isMeant(v any, text string) bool {
	// A '#' starts a comment only after something that is not text.
	hasHash := strings.Contains(text, "#")
	switch v.(type) {
	case nil, string:
		return !hasHash
	case *value.Dict:
		return hasHash || text[0] == '{'
	case *value.List:
		return hasHash || text[0] == '['
	case value.Bytes, *value.Set:
		return hasHash
	}
	return true
}

// keepJobID turns a number that is as long as a job's id back into text.
func keepJobID(v any) any {
	const jobIDLength = 20
	if n, ok := v.(*big.Int); ok && len(n.String()) == jobIDLength {
		return n.String()
	}
	return v
}

// ParseStates turns SLS names and keywords into the arguments of a state function.
// Names stay text, so that an SLS may be called "no" or "4.30".
func ParseStates(words []string) (value.Args, error) {
	var names, keywords []string
	for _, word := range words {
		switch {
		case strings.TrimSpace(word) == "":
			// An unset shell variable must not turn one state into the highstate.
			return value.Args{}, errors.New("the name of an SLS is empty")
		case strings.Contains(word, "="):
			keywords = append(keywords, word)
		default:
			names = append(names, word)
		}
	}
	args, err := Parse(keywords)
	if err == nil && len(args.Positional) > 0 {
		err = errors.New("an argument with '=' must have the form KEY=VALUE, on one line")
	}
	if len(names) > 0 {
		args.Positional = []any{strings.Join(names, ",")}
	}
	return args, err
}
