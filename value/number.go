package value

import (
	"errors"
	"math/big"
	"strconv"
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// parseInt reads an integer of any size.
func parseInt(literal string, base int) (any, bool) {
	if n, err := strconv.ParseInt(literal, base, 0); err == nil {
		return int(n), true
	}
	n, ok := new(big.Int).SetString(literal, base)
	if !ok {
		return nil, false
	}
	return Int(n), true
}

// parseFloat reads a float. One that is too large is infinite, as in Python.
func parseFloat(literal string) (float64, bool) {
	f, err := strconv.ParseFloat(literal, 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}
