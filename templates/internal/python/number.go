package python

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"

	"goproxy/value"
)

func smallInt(v any) (int, bool) {
	switch v := v.(type) {
	case int:
		return v, true
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

// BigInt widens any integer. The result may be v itself: do not change it.
func BigInt(v any) (*big.Int, bool) {
	if n, ok := smallInt(v); ok {
		return big.NewInt(int64(n)), true
	}
	n, ok := v.(*big.Int)
	return n, ok
}

// Float is Python's float(v).
func Float(v any) (float64, error) {
	switch v := v.(type) {
	case float64:
		return v, nil
	case *big.Int:
		f, _ := v.Float64()
		if math.IsInf(f, 0) {
			return 0, errFloatRange
		}
		return f, nil
	case string:
		return parseFloat(v)
	case value.Bytes:
		return parseFloat(string(v))
	}
	n, ok := smallInt(v)
	if !ok {
		return 0, WrongType("a number", v)
	}
	return float64(n), nil
}

func parseFloat(text string) (float64, error) {
	number := plainDigits(text)
	if _, unsigned := value.CutSign(number); strings.EqualFold(unsigned, "nan") {
		return math.NaN(), nil
	}
	f, err := strconv.ParseFloat(number, 64)
	if errors.Is(err, strconv.ErrSyntax) || strings.ContainsAny(number, "xX") {
		return 0, errors.New("the text is not a number")
	}
	return f, nil
}

// Int is Python's int(v).
func Int(v any) (any, error) {
	switch v := v.(type) {
	case float64:
		if !isFinite(v) {
			return nil, fmt.Errorf("cannot convert %s to an integer", value.Str(v))
		}
		whole, _ := big.NewFloat(v).Int(nil)
		return value.Int(whole), nil
	case string:
		return ParseInt(v, 10)
	case value.Bytes:
		return ParseInt(string(v), 10)
	}
	return Positive(v)
}

// ParseInt is Python's int(text, base). Base 0 goes by the prefix.
func ParseInt(text string, base int) (any, error) {
	if base == 10 {
		if n, err := strconv.Atoi(text); err == nil {
			return n, nil
		}
	}
	sign, digits := value.CutSign(strings.ToLower(plainDigits(text)))
	digits, radix := cutBase(digits, base)
	if radix < 2 || radix > 36 || !validDigits(digits, radix) {
		return nil, fmt.Errorf("the text is not an integer in base %d", base)
	}
	if err := checkBits(len(digits)); err != nil {
		return nil, err
	}
	n, _ := new(big.Int).SetString(sign+strings.ReplaceAll(digits, "_", ""), radix)
	return checkedInt(n)
}

// plainDigits trims a number, and turns the digits of every script into ASCII ones.
func plainDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII || !unicode.IsDigit(r) {
			return r
		}
		// Unicode keeps digits in unbroken runs from zero to nine.
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}, strings.TrimSpace(text))
}

// cutBase drops a prefix that suits the base, and resolves base 0 if it can.
func cutBase(digits string, base int) (string, int) {
	for i, prefix := range [...]string{"0b", "0o", "0x"} {
		radix := [...]int{2, 8, 16}[i]
		if rest, ok := strings.CutPrefix(digits, prefix); ok && (base == 0 || base == radix) {
			return strings.TrimPrefix(rest, "_"), radix
		}
	}
	if base == 0 && (!strings.HasPrefix(digits, "0") || strings.Trim(digits, "0_") == "") {
		return digits, 10
	}
	return digits, base
}

func validDigits(digits string, radix int) bool {
	for group := range strings.SplitSeq(digits, "_") {
		if group == "" || strings.Trim(group, "0123456789abcdefghijklmnopqrstuvwxyz"[:radix]) != "" {
			return false
		}
	}
	return true
}

// NumberOr reads a text as an integer, or else as a float. It returns fallback if the text is neither.
func NumberOr(text, fallback any) any {
	if n, err := Int(text); err == nil {
		return n
	}
	if f, err := Float(text); err == nil {
		return f
	}
	return fallback
}
