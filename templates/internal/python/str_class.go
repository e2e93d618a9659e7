package python

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// strClassMethod finds the methods that ask what a text consists of.
func strClassMethod(name string) method[string] {
	switch name {
	case "isalnum":
		return consisting(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) })
	case "isalpha":
		return consisting(unicode.IsLetter)
	case "isascii":
		return plain(isASCII)
	case "isdecimal":
		return consisting(unicode.IsDigit)
	case "isdigit":
		return consisting(isDigit)
	case "isidentifier":
		return plain(isIdentifier)
	case "islower":
		return plain(IsLower)
	case "isnumeric":
		return consisting(unicode.IsNumber)
	case "isprintable":
		return plain(func(text string) bool { return all(text, unicode.IsPrint) })
	case "isspace":
		return consisting(IsSpace)
	case "istitle":
		return plain(func(text string) bool { return strings.ContainsFunc(text, isCased) && title(text) == text })
	case "isupper":
		return plain(IsUpper)
	}
	return nil
}

func consisting(belongs func(rune) bool) method[string] {
	return plain(func(text string) bool { return text != "" && all(text, belongs) })
}

func all(text string, belongs func(rune) bool) bool {
	return strings.TrimLeftFunc(text, belongs) == ""
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// IsSpace reports whether Python takes r for white space.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

// IsWord reports whether r matches Python's \w.
func IsWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

// IsLower is text.islower().
func IsLower(text string) bool { return hasOnlyCase(text, unicode.IsLower) }

// IsUpper is text.isupper().
func IsUpper(text string) bool { return hasOnlyCase(text, unicode.IsUpper) }

func hasOnlyCase(text string, inCase func(rune) bool) bool {
	return strings.ContainsFunc(text, inCase) && all(text, func(r rune) bool { return inCase(r) || !isCased(r) })
}

func isCased(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) || unicode.IsTitle(r) }

func isDigit(r rune) bool {
	return unicode.IsDigit(r) || strings.ContainsRune("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉①②③④⑤⑥⑦⑧⑨", r)
}

func isIdentifier(text string) bool {
	initial, _ := utf8.DecodeRuneInString(text)
	return (initial == '_' || unicode.In(initial, unicode.L, unicode.Nl)) && all(text, func(r rune) bool {
		return unicode.In(r, unicode.L, unicode.Nl, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc)
	})
}
