package value

import "fmt"

// Limits on a single value.
const (
	// MaxDepth is how deeply lists and dicts may nest.
	MaxDepth = 200
	// MaxNodes is how many elements a value may hold, counting a shared part
	// each time that it appears.
	MaxNodes = 2_000_000
	// MaxText is how long a text may be, in bytes.
	MaxText = 32 << 20
	// MaxDigits is how long an integer in YAML or JSON may be, as in Python.
	MaxDigits = 4300
)

// LimitError reports that input went past one of the stated limits.
type LimitError struct {
	Limit string // what is limited, such as "nesting depth"
	Max   int
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("%s exceeds the limit of %d", e.Limit, e.Max)
}

func tooDeep() *LimitError { return &LimitError{Limit: "nesting depth", Max: MaxDepth} }

func tooManyNodes() *LimitError {
	return &LimitError{Limit: "number of elements in a value", Max: MaxNodes}
}

func tooMuchText() *LimitError { return &LimitError{Limit: "text size in bytes", Max: MaxText} }

func tooManyDigits() *LimitError {
	return &LimitError{Limit: "number of digits in an integer", Max: MaxDigits}
}

// Recover turns a [*LimitError] panic into *err, and so the [*SyntaxError] with which
// this package's readers stop. It must be deferred. Any other panic carries on.
func Recover(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *LimitError, *SyntaxError:
		*err = cause.(error)
	default:
		panic(cause)
	}
}

// Walk holds one traversal of a value to the limits.
type Walk struct {
	nodes int
}

// Visit accounts for one element found at the given depth. Past a limit it panics; see [Recover].
func (w *Walk) Visit(depth int) {
	if depth > MaxDepth {
		panic(tooDeep())
	}
	if w.nodes++; w.nodes > MaxNodes {
		panic(tooManyNodes())
	}
}

// checkText is [CheckText] for code that panics.
func checkText(n int) {
	if n > MaxText {
		panic(tooMuchText())
	}
}

// CheckText refuses a text of n bytes if that is too long.
func CheckText(n int) error {
	if n > MaxText {
		return tooMuchText()
	}
	return nil
}

// CheckItems refuses a value of n elements if that is too many.
func CheckItems(n int) error {
	if n > MaxNodes {
		return tooManyNodes()
	}
	return nil
}

// CheckDepth refuses a depth of nesting that is too great.
func CheckDepth(depth int) error {
	if depth > MaxDepth {
		return tooDeep()
	}
	return nil
}

// Size counts the elements of v, and a shared part each time that it appears.
func Size(v any) int {
	var w Walk
	w.count(v, 0)
	return w.nodes
}

func (w *Walk) count(v any, depth int) {
	w.Visit(depth)
	for _, member := range Members(v) {
		w.count(member, depth+1)
	}
}
