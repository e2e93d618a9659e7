package python

import (
	"cmp"
	"errors"
	"fmt"

	"goproxy/value"
)

// ErrUndefined matches the error of using an [Undefined].
var ErrUndefined = errors.New("a value is undefined")

// Undefined stands for a variable, attribute or item that does not exist. Any
// use of it fails, as with Jinja's StrictUndefined. A lenient one, like Jinja's
// Undefined, prints as nothing and is false and empty.
type Undefined struct {
	Hint    string // such as "'x' is undefined"
	Lenient bool
}

// Missing returns the undefined value for a key that owner lacks.
func Missing(owner, key any, lenient bool) Undefined {
	subject := "'" + value.TypeName(owner) + " object'"
	if owner == nil {
		subject = "'None'"
	}
	kind := "element"
	if _, ok := key.(string); ok {
		kind = "attribute"
	}
	return Undefined{Hint: fmt.Sprintf("%s has no %s %s", subject, kind, value.Repr(key)), Lenient: lenient}
}

// TypeName implements [value.Object].
func (Undefined) TypeName() string { return "Undefined" }

// String is how the value prints inside a list or a dict.
func (Undefined) String() string { return "Undefined" }

// Err returns the error of using the value.
func (u Undefined) Err() error { return undefinedError(cmp.Or(u.Hint, ErrUndefined.Error())) }

// strictErr returns the error of a use that only a lenient value allows.
func (u Undefined) strictErr() error {
	if u.Lenient {
		return nil
	}
	return u.Err()
}

type undefinedError string

func (e undefinedError) Error() string { return string(e) }
func (undefinedError) Unwrap() error   { return ErrUndefined }

// Defined fails if any of the values is undefined, even leniently.
func Defined(values ...any) error {
	for _, v := range values {
		if u, ok := v.(Undefined); ok {
			return u.Err()
		}
	}
	return nil
}

// Usable fails if any of the values is strictly undefined.
func Usable(values ...any) error {
	for _, v := range values {
		if u, ok := v.(Undefined); ok && !u.Lenient {
			return u.Err()
		}
	}
	return nil
}

// WrongType returns the error for a value that is not what was wanted, such as "an integer".
func WrongType(wanted string, v any) error {
	if err := Defined(v); err != nil {
		return err
	}
	return fmt.Errorf("expected %s, not %s", wanted, value.TypeName(v))
}

// As returns v as a T, which messages call wanted.
func As[T any](v any, wanted string) (T, error) {
	t, ok := v.(T)
	if !ok {
		return t, WrongType(wanted, v)
	}
	return t, nil
}

// AsText returns v, which must be a text.
func AsText(v any) (string, error) { return As[string](v, "a text") }
