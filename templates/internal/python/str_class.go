package python

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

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
func IsLower(text string) bool { return hasOnlyCase(text, isLower) }

// IsUpper is text.isupper().
func IsUpper(text string) bool { return hasOnlyCase(text, isUpper) }

func hasOnlyCase(text string, inCase func(rune) bool) bool {
	return strings.ContainsFunc(text, inCase) && all(text, func(r rune) bool { return inCase(r) || !isCased(r) })
}

func isLower(r rune) bool { return unicode.IsLower(r) || unicode.Is(unicode.Other_Lowercase, r) }
func isUpper(r rune) bool { return unicode.IsUpper(r) || unicode.Is(unicode.Other_Uppercase, r) }
func isCased(r rune) bool { return isLower(r) || isUpper(r) || unicode.IsTitle(r) }

// isTitle reports whether there are words, and each has a capital first and nowhere else.
func isTitle(text string) bool {
	inWord := false
	for _, r := range text {
		if isCased(r) && isLower(r) != inWord {
			return false
		}
		inWord = isCased(r)
	}
	return strings.ContainsFunc(text, isCased)
}

func isNumeric(r rune) bool {
	return unicode.IsNumber(r) || strings.ContainsRune("零一二三四五六七八九十百千万萬億兆", r)
}

// isDigit also takes the digits that are raised, lowered, circled or otherwise not positional.
func isDigit(r rune) bool {
	const others = "⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉⓪①②③④⑤⑥⑦⑧⑨⓿❶❷❸❹❺❻❼❽❾፩፪፫፬፭፮፯፰፱᧚"
	return unicode.IsDigit(r) || r > unicode.MaxASCII && strings.ContainsRune(others, r)
}

func isIdentifier(text string) bool {
	initial, _ := utf8.DecodeRuneInString(text)
	return (initial == '_' || unicode.In(initial, unicode.L, unicode.Nl)) && all(text, func(r rune) bool {
		return unicode.In(r, unicode.L, unicode.Nl, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc)
	})
}
