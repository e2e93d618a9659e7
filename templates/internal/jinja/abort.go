package jinja

import "fmt"

// abort is the panic with which a running template fails, as in text/template. It never
// leaves the package: [Engine.Render] and whatever other packages can call turn it into an error.
type abort struct{ err error }

// check ends the render if err is not nil.
func check(err error) {
	if err != nil {
		panic(abort{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func fail(format string, args ...any) { panic(abort{fmt.Errorf(format, args...)}) }

// catch, when it is deferred, stores the error of an abort.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case abort:
		*err = cause.err
	default:
		panic(cause)
	}
}
