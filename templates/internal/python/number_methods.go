package python

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"

	"goproxy/value"
)

var intMethods = sync.OnceValue(func() map[string]method[any] {
	return map[string]method[any]{
		"as_integer_ratio": plain(func(v any) any { return value.Tuple{value.Int(widen(v)), 1} }),
		"bit_count":        plain(func(v any) int { return strings.Count(widen(v).Text(2), "1") }),
		"bit_length":       plain(func(v any) int { return widen(v).BitLen() }),
		"conjugate":        plain(func(v any) any { return value.Int(widen(v)) }),
		"from_bytes":       intFromBytes,
		"to_bytes":         intToBytes,
	}
})

var floatMethods = sync.OnceValue(func() map[string]method[float64] {
	return map[string]method[float64]{
		"as_integer_ratio": floatRatio,
		"conjugate":        plain(func(f float64) float64 { return f }),
		"fromhex":          floatFromHex,
		"hex":              plain(floatHex),
		"is_integer":       plain(func(f float64) bool { return isFinite(f) && f == math.Trunc(f) }),
	}
})

// widen takes a value that is known to be an integer.
func widen(integer any) *big.Int {
	n, _ := BigInt(integer)
	return n
}

func numberField(number any, name string) (any, bool) {
	_, isFloat := number.(float64)
	switch {
	case name == "real", name == "numerator" && !isFloat:
		v, err := Positive(number)
		return v, err == nil
	case name == "imag" && isFloat:
		return 0.0, true
	case name == "imag":
		return 0, true
	case name == "denominator" && !isFloat:
		return 1, true
	}
	return nil, false
}

func readByteOrder(a *Arguments) (little, signed bool) {
	order := a.Text("byteorder")
	if order != "big" && order != "little" {
		a.fail(errors.New("the byte order must be 'little' or 'big'"))
	}
	return order == "little", a.BoolOr("signed", false)
}

func intToBytes(v any, args value.Args) (any, error) {
	a := Read(args)
	length := a.Int("length")
	little, signed := readByteOrder(&a)
	if err := cmp.Or(a.Done(), value.CheckText(length)); err != nil {
		return nil, err
	}
	n, negative := widen(v), widen(v).Sign() < 0
	if negative {
		n = new(big.Int).Not(n)
	}
	bits := n.BitLen()
	if signed && value.Truth(v) {
		bits++
	}
	if negative && !signed || length < (bits+7)/8 {
		return nil, fmt.Errorf("the integer does not fit in %d bytes", length)
	}
	data := n.FillBytes(make([]byte, length))
	if negative {
		for i := range data {
			data[i] = ^data[i]
		}
	}
	if little {
		slices.Reverse(data)
	}
	return value.Bytes(data), nil
}

func intFromBytes(_ any, args value.Args) (any, error) {
	a := Read(args)
	source := a.Value("bytes")
	little, signed := readByteOrder(&a)
	data, err := Map(source, func(item any) (byte, error) {
		b, ok := smallInt(item)
		if !ok || b < 0 || b > math.MaxUint8 {
			return 0, errors.New("each byte must be an integer from 0 to 255")
		}
		return byte(b), nil
	})
	if err = cmp.Or(a.Done(), err); err != nil {
		return nil, err
	}
	if little {
		slices.Reverse(data)
	}
	n := new(big.Int).SetBytes(data)
	if signed && len(data) > 0 && data[0] > math.MaxInt8 {
		n.Sub(n, new(big.Int).SetBit(new(big.Int), 8*len(data), 1))
	}
	return checkedInt(n)
}

func floatRatio(f float64, args value.Args) (any, error) {
	if !isFinite(f) {
		return nil, fmt.Errorf("%s is not a ratio", value.Str(f))
	}
	ratio := new(big.Rat).SetFloat64(f)
	return value.Tuple{value.Int(ratio.Num()), value.Int(ratio.Denom())}, NoArguments(args)
}

func floatHex(f float64) string {
	if !isFinite(f) {
		return value.Str(f)
	}
	digits := 13
	if f == 0 {
		digits = 1
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'x', digits, 64), "p")
	return mantissa + "p" + exponent[:1] + strings.TrimPrefix(exponent[1:], "0")
}

func floatFromHex(_ float64, args value.Args) (any, error) {
	a := Read(args)
	sign, digits := value.CutSign(strings.ToLower(strings.TrimSpace(a.Text("string"))))
	if err := a.Done(); err != nil {
		return nil, err
	}
	if !strings.Contains(digits, "p") {
		digits += "p0"
	}
	f, err := strconv.ParseFloat(sign+"0x"+strings.TrimPrefix(digits, "0x"), 64)
	if err != nil {
		return nil, errors.New("the text is not a hexadecimal float")
	}
	return f, nil
}
