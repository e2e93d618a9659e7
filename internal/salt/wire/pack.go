package wire

import (
	"bytes"
	"cmp"
	"errors"
	"math/big"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"

	"goproxy/value"
)

// Pack returns a value as msgpack. It uses the shortest encodings, as Python
// does, because a master packs a signed message again to check it.
func Pack(v any) ([]byte, error) { return encoder{}.whole(v) }

// PackExact is [Pack] for another goproxy. An integer beyond 64 bits, such as a job's id, stays a number.
func PackExact(v any) ([]byte, error) { return encoder{exact: true}.whole(v) }

type encoder struct {
	*msgpack.Encoder
	exact bool
}

func (e encoder) whole(v any) (_ []byte, err error) {
	defer value.Recover(&err)
	var packed bytes.Buffer
	e.Encoder = msgpack.NewEncoder(&packed)
	// Cloning refuses a value that contains itself.
	if err := pack(e, value.Clone(v)); err != nil {
		return nil, err
	}
	if packed.Len() > MaxMessage {
		return nil, errTooLarge()
	}
	return packed.Bytes(), nil
}

func errTooLarge() error {
	return &value.LimitError{Limit: "the size of a message in bytes", Max: MaxMessage}
}

func pack(e encoder, v any) error {
	switch v := v.(type) {
	case nil:
		return e.EncodeNil()
	case bool:
		return e.EncodeBool(v)
	case int:
		return e.EncodeInt(int64(v))
	case *big.Int:
		if v.IsUint64() {
			return e.EncodeUint(v.Uint64())
		}
		if e.exact {
			return packInteger(e, v)
		}
		return e.EncodeString(v.String()) // as Salt does
	case float64:
		return e.EncodeFloat64(v)
	case string:
		return packText(e, v)
	case value.Bytes:
		return packText(e, string(v))
	case *value.List, value.Tuple, *value.Set:
		items, _ := value.Parts(v)
		return packItems(e, items)
	case *value.Dict:
		return packDict(e, v)
	}
	return packText(e, value.Str(v))
}

func packInteger(e encoder, n *big.Int) error {
	digits := n.Append(nil, 16)
	if err := e.EncodeExtHeader(integerExtension, len(digits)); err != nil {
		return err
	}
	_, err := e.Writer().Write(digits)
	return err
}

// packText goes by the content and not by the type, as Salt does when it reads.
func packText(e encoder, text string) error {
	if utf8.ValidString(text) {
		return e.EncodeString(text)
	}
	return e.EncodeBytes([]byte(text))
}

func packItems(e encoder, items []any) error {
	err := e.EncodeArrayLen(len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		err = pack(e, items[i])
	}
	return err
}

func packDict(e encoder, d *value.Dict) error {
	if err := e.EncodeMapLen(d.Len()); err != nil {
		return err
	}
	for key, v := range d.All() {
		if _, isTuple := key.(value.Tuple); isTuple { // a master would refuse the whole message
			key = value.Str(key)
		}
		if err := cmp.Or(pack(e, key), pack(e, v)); err != nil {
			return err
		}
	}
	return nil
}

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
