package python

import (
	"errors"
	"math"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"

	"goproxy/value"
)

// strMethod keeps the formats out of the table, since they look methods up in turn.
func strMethod(name string) method[string] {
	switch name {
	case "format":
		return strFormat
	case "format_map":
		return unary(strFormatMap)
	}
	return strMethods()[name]
}

var strMethods = sync.OnceValue(func() map[string]method[string] {
	return map[string]method[string]{
		"split":        splitting(splitLeft),
		"rsplit":       splitting(splitRight),
		"splitlines":   strSplitLines,
		"partition":    strPartition,
		"rpartition":   strRightPartition,
		"join":         unary(strJoin),
		"strip":        stripping(strings.TrimFunc),
		"lstrip":       stripping(strings.TrimLeftFunc),
		"rstrip":       stripping(strings.TrimRightFunc),
		"removeprefix": removing(strings.TrimPrefix),
		"removesuffix": removing(strings.TrimSuffix),
		"replace":      strReplace,
		"startswith":   matching(strings.HasPrefix),
		"endswith":     matching(strings.HasSuffix),
		"count":        strCount,
		"find":         finding(strings.Index),
		"rfind":        finding(strings.LastIndex),
		"index":        mustFind(finding(strings.Index)),
		"rindex":       mustFind(finding(strings.LastIndex)),
		"encode":       strEncode,
		"maketrans":    strMakeTrans,
		"translate":    unary(strTranslate),

		// These change the case or the width.
		"upper":      plain(Upper),
		"lower":      plain(Lower),
		"casefold":   plain(func(text string) string { return cases.Fold().String(text) }),
		"capitalize": plain(Capitalize),
		"title":      plain(title),
		"swapcase":   plain(swapCase),
		"center":     padding(Center),
		"ljust":      padding(func(text, fill string, width int) (string, error) { return pad(text, fill, width, '<') }),
		"rjust":      padding(func(text, fill string, width int) (string, error) { return pad(text, fill, width, '>') }),
		"zfill":      strZeroFill,
		"expandtabs": strExpandTabs,

		// These ask what a text consists of.
		"isalnum":      consisting(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }),
		"isalpha":      consisting(unicode.IsLetter),
		"isascii":      plain(isASCII),
		"isdecimal":    consisting(unicode.IsDigit),
		"isdigit":      consisting(isDigit),
		"isidentifier": plain(isIdentifier),
		"islower":      plain(IsLower),
		"isnumeric":    consisting(isNumeric),
		"isprintable":  plain(func(text string) bool { return all(text, unicode.IsPrint) }),
		"isspace":      consisting(IsSpace),
		"istitle":      plain(isTitle),
		"isupper":      plain(IsUpper),
	}
})

func stripping(trim func(string, func(rune) bool) string) method[string] {
	return func(text string, args value.Args) (any, error) {
		a := Read(args)
		unwanted := IsSpace
		if characters, given := a.LookupText("chars"); given {
			unwanted = oneOf(characters)
		}
		return trim(text, unwanted), a.Done()
	}
}

// Strip is text.strip(...).
func Strip(text string, args value.Args) (any, error) {
	return stripping(strings.TrimFunc)(text, args)
}

// oneOf returns a test for membership whose cost does not grow with the set.
func oneOf(characters string) func(rune) bool {
	const scanLimit = 256
	if len(characters) <= scanLimit {
		return func(r rune) bool { return strings.ContainsRune(characters, r) }
	}
	set := map[rune]bool{}
	for _, r := range characters {
		set[r] = true
	}
	return func(r rune) bool { return set[r] }
}

func removing(trim func(text, affix string) string) method[string] {
	return func(text string, args value.Args) (any, error) {
		a := Read(args)
		return trim(text, a.Text("affix")), a.Done()
	}
}

func strReplace(text string, args value.Args) (any, error) {
	a := Read(args)
	old, replacement, count := a.Text("old"), a.Text("new"), a.IntOr("count", -1)
	if err := a.Done(); err != nil {
		return nil, err
	}
	return Replace(text, old, replacement, count)
}

// Replace replaces the first count occurrences of old, or all if count is negative.
func Replace(text, old, replacement string, count int) (string, error) {
	if growth := len(replacement) - len(old); growth > 0 {
		found := strings.Count(text, old)
		if count < 0 || count > found {
			count = found
		}
		if err := value.CheckText(len(text) + product(growth, count)); err != nil {
			return "", err
		}
	}
	return strings.Replace(text, old, replacement, count), nil
}

func strJoin(separator string, iterable any) (any, error) {
	texts, err := Map(iterable, AsText)
	if err != nil {
		return nil, err
	}
	return Join(texts, separator)
}

// Join puts a separator between texts.
func Join(texts []string, separator string) (string, error) {
	size := product(len(separator), len(texts)-1)
	for _, text := range texts {
		size += len(text)
	}
	if err := value.CheckText(size); err != nil {
		return "", err
	}
	return strings.Join(texts, separator), nil
}

// window reads the arguments start and end, and returns that part of text and
// the index of its first character. If start lies past the end there is no part,
// not even an empty one.
func window(text string, a *Arguments) (part string, start int, ok bool) {
	start, end := a.IntOr("start", 0), a.IntOr("end", math.MaxInt)
	if start == 0 && end >= len(text) {
		return text, 0, true
	}
	length := utf8.RuneCountInString(text)
	if start < 0 {
		start = clamp(start, length)
	}
	end = clamp(end, length)
	return sliceText(text, stride{start: start, step: 1, count: end - start}), start, start <= end
}

func matching(has func(text, affix string) bool) method[string] {
	return func(text string, args value.Args) (any, error) {
		a := Read(args)
		wanted := a.Value("affix")
		part, _, ok := window(text, &a)
		if err := a.Done(); err != nil {
			return nil, err
		}
		choices, several := wanted.(value.Tuple)
		if !several {
			choices = value.Tuple{wanted}
		}
		for _, choice := range choices {
			affix, isText := choice.(string)
			if !isText {
				return nil, WrongType("a text or a tuple of texts", choice)
			}
			if ok && has(part, affix) {
				return true, nil
			}
		}
		return false, nil
	}
}

func strCount(text string, args value.Args) (any, error) {
	a := Read(args)
	wanted := a.Text("sub")
	part, _, ok := window(text, &a)
	if !ok {
		return 0, a.Done()
	}
	return strings.Count(part, wanted), a.Done()
}

func finding(search func(text, wanted string) int) method[string] {
	return func(text string, args value.Args) (any, error) {
		a := Read(args)
		wanted := a.Text("sub")
		part, start, ok := window(text, &a)
		offset := search(part, wanted)
		if !ok || offset < 0 {
			return -1, a.Done()
		}
		return start + utf8.RuneCountInString(part[:offset]), a.Done()
	}
}

func mustFind(search method[string]) method[string] {
	return func(text string, args value.Args) (any, error) {
		i, err := search(text, args)
		if err == nil && i == -1 {
			return nil, errors.New("the substring was not found")
		}
		return i, err
	}
}
