package filters

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

func toInt(v any, args value.Args) (any, error) {
	a := python.Read(args)
	fallback, base := a.ValueOr("default", 0), a.IntOr("base", 10)
	if err := a.Done(); err != nil {
		return nil, err
	}
	var n any
	var err error
	if text, ok := v.(string); ok {
		n, err = python.ParseInt(text, base)
	} else {
		n, err = python.Int(v)
	}
	var limit *value.LimitError
	if f, _ := v.(float64); err == nil || isUndefined(v) || math.IsInf(f, 0) || errors.As(err, &limit) {
		return n, err
	}
	// "4.2" is 4.
	if f, err := python.Float(v); err == nil && !math.IsInf(f, 0) && !math.IsNaN(f) {
		return python.Int(f)
	}
	return fallback, nil
}

func toFloat(v any, args value.Args) (any, error) {
	a := python.Read(args)
	fallback := a.ValueOr("default", 0.0)
	if err := a.Done(); err != nil {
		return nil, err
	}
	if f, err := python.Float(v); err == nil || isUndefined(v) || value.IsNumber(v) {
		return f, err
	}
	return fallback, nil
}

func round(v any, args value.Args) (any, error) {
	a := python.Read(args)
	precision, method := a.ValueOr("precision", 0), a.TextOr("method", "common")
	if err := a.Done(); err != nil {
		return nil, err
	}
	if !value.IsNumber(v) {
		return nil, python.WrongType("a number", v)
	}
	switch method {
	case "common":
		return roundToEven(v, precision)
	case "ceil":
		return roundWith(math.Ceil, v, precision)
	case "floor":
		return roundWith(math.Floor, v, precision)
	}
	return nil, errors.New("the method must be 'common', 'ceil' or 'floor'")
}

// roundToEven keeps a number's type, unless the precision is None, which asks for an integer.
func roundToEven(v, precision any) (any, error) {
	a := python.Read(value.Args{Positional: []any{precision}})
	digits := a.IntOr("precision", 0)
	if err := a.Done(); err != nil {
		return nil, err
	}
	rounded, err := python.Round(v, digits)
	if err != nil || precision != nil {
		return rounded, err
	}
	return python.Int(rounded)
}

// roundWith scales, rounds and scales back, with the errors of floating point that this brings.
func roundWith(direction func(float64) float64, v, precision any) (any, error) {
	scale, err := python.Binary(python.Power, 10, precision)
	if err != nil {
		return nil, err
	}
	scaled, err := python.Binary(python.Multiply, v, scale)
	if err != nil {
		return nil, err
	}
	if f, ok := scaled.(float64); ok {
		if scaled, err = python.Int(direction(f)); err != nil {
			return nil, err
		}
	}
	return python.Binary(python.Divide, scaled, scale)
}

func fileSize(v any, args value.Args) (any, error) {
	a := python.Read(args)
	base, prefixes, unit := 1000.0, "kMGTPEZY", "B"
	if a.BoolOr("binary", false) {
		base, prefixes, unit = 1024, "KMGTPEZY", "iB"
	}
	size, err := python.Float(v)
	switch err = cmp.Or(a.Done(), err); {
	case err != nil:
		return nil, err
	case size == 1:
		return "1 Byte", nil
	case size < base:
		whole, err := python.Int(size)
		return fmt.Sprint(whole, " Bytes"), err
	}
	ceiling := base * base
	for len(prefixes) > 1 && (size >= ceiling || math.IsNaN(size)) {
		prefixes, ceiling = prefixes[1:], ceiling*base
	}
	return python.Percent("%.1f %s%s", value.Tuple{base * size / ceiling, prefixes[:1], unit})
}
