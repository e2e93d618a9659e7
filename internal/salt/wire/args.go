package wire

import (
	"errors"

	"goproxy/value"
)

// PackArgs is [PackExact] for a call's arguments. It fails unless [UnpackArgs] gives the same ones back.
func PackArgs(args value.Args) ([]byte, error) {
	packed, err := PackExact(listOf(args))
	if err == nil && value.Repr(listOf(UnpackArgs(packed))) != value.Repr(listOf(args)) {
		err = errors.New("the arguments cannot be sent exactly as they are")
	}
	return packed, err
}

func listOf(args value.Args) *value.List {
	return value.NewList(value.ListOf(args.Positional), args.Keywords.Copy())
}

// UnpackArgs reads what [PackArgs] has written. Anything else gives no arguments.
func UnpackArgs(packed []byte) (args value.Args) {
	v, _ := Unpack(packed)
	if both, _ := value.Items(v); len(both) == 2 {
		args.Positional, _ = value.Items(both[0])
		args.Keywords, _ = both[1].(*value.Dict)
	}
	return args
}
