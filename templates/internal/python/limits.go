package python

import (
	"math/big"
	"strings"

	"goproxy/value"
)

// MaxIntBits is how large an integer may be: about 4,900 decimal digits.
const MaxIntBits = 1 << 14

// MaxCompared is how many elements one search of a list may compare, at every depth.
const MaxCompared = 50_000_000

func checkBits(n int) error {
	if n > MaxIntBits {
		return &value.LimitError{Limit: "integer size in bits", Max: MaxIntBits}
	}
	return nil
}

func checkedInt(n *big.Int) (any, error) {
	if err := checkBits(n.BitLen()); err != nil {
		return nil, err
	}
	return value.Int(n), nil
}

// product multiplies sizes for a check. It is exact below the limits and cannot overflow.
func product(a, b int) int {
	const beyondLimits = 1 << 30
	return min(max(a, 0), beyondLimits) * min(max(b, 0), beyondLimits)
}

// Repeat returns count copies of text.
func Repeat(text string, count int) (string, error) {
	if err := value.CheckText(product(len(text), count)); err != nil {
		return "", err
	}
	return strings.Repeat(text, max(count, 0)), nil
}

// Builder builds a text of bounded size. Past the limit, or after any other fault, it drops what is written.
type Builder struct {
	text strings.Builder
	err  error
}

// Write appends texts.
func (b *Builder) Write(texts ...string) {
	for _, text := range texts {
		if b.Fail(value.CheckText(b.text.Len() + len(text))); b.err == nil {
			b.text.Grow(len(text)) // doubles, which leaves less garbage than append does
			b.text.WriteString(text)
		}
	}
}

// Add appends the text that a call gave, or records its error.
func (b *Builder) Add(text string, err error) {
	b.Fail(err)
	b.Write(text)
}

// Fail records a fault, unless there has been one.
func (b *Builder) Fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// Err returns the first fault.
func (b *Builder) Err() error { return b.err }

// Text returns what was written.
func (b *Builder) Text() (string, error) {
	if b.err != nil {
		return "", b.err
	}
	return b.text.String(), nil
}
