package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"
	"time"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"goproxy/value"
)

// Unpack reads one msgpack value. Maps keep their order, and may have keys that
// are not text. What is valid UTF-8 is a string, and anything else value.Bytes.
func Unpack(packed []byte) (any, error) {
	r := bytes.NewReader(packed)
	v, err := unpackFrom(r)
	if err == nil && r.Len() > 0 {
		err = errors.New("there is more after the value")
	}
	if err != nil {
		return nil, fmt.Errorf("bad msgpack: %w", err)
	}
	return v, nil
}

// Raw returns the bytes of a value that is text of either kind, or else nil.
func Raw(v any) []byte {
	switch v := v.(type) {
	case string:
		return []byte(v)
	case value.Bytes:
		return []byte(v)
	}
	return nil
}

// byteSource is what the msgpack library reads without buffering ahead.
type byteSource interface {
	io.Reader
	io.ByteScanner
}

// unpackFrom reads one value from a stream, and no more of it.
func unpackFrom(r byteSource) (any, error) {
	u := unpacker{Decoder: msgpack.NewDecoder(r), source: r}
	return u.value(0)
}

// unpacker takes memory only for what has arrived, never for what a header announces.
type unpacker struct {
	*msgpack.Decoder
	source      io.Reader
	nodes, size int
}

func (u *unpacker) value(depth int) (any, error) {
	if u.nodes++; u.nodes > value.MaxNodes {
		return nil, &value.LimitError{Limit: "the number of elements in a message", Max: value.MaxNodes}
	}
	if depth > value.MaxDepth {
		return nil, &value.LimitError{Limit: "the depth of a message", Max: value.MaxDepth}
	}
	code, err := u.PeekCode()
	switch {
	case err != nil:
		return nil, err
	case code == msgpcode.Nil:
		return nil, u.DecodeNil()
	case code == msgpcode.True, code == msgpcode.False:
		return u.DecodeBool()
	case code == msgpcode.Float, code == msgpcode.Double:
		return u.DecodeFloat64()
	case code == msgpcode.Uint64:
		n, err := u.DecodeUint64()
		return value.Int(new(big.Int).SetUint64(n)), err
	case msgpcode.IsString(code), msgpcode.IsBin(code):
		return u.text()
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		return u.list(depth)
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		return u.dict(depth)
	case msgpcode.IsExt(code):
		return u.extension()
	}
	return u.DecodeInt()
}

func (u *unpacker) text() (any, error) {
	length, err := u.DecodeBytesLen()
	if err != nil {
		return nil, err
	}
	raw, err := u.take(length)
	return value.TextOrBytes(string(raw)), err
}

func (u *unpacker) take(length int) ([]byte, error) {
	if u.size += length; length < 0 || length > MaxMessage || u.size > MaxMessage { // an int may have 32 bits
		return nil, errTooLarge()
	}
	return readExactly(u.source, length)
}

// readExactly reads so many bytes, into a buffer that grows as they arrive.
func readExactly(r io.Reader, length int) ([]byte, error) {
	const trusted = 64 << 10
	if length <= trusted {
		raw := make([]byte, length)
		_, err := io.ReadFull(r, raw)
		return raw, err
	}
	var raw bytes.Buffer
	_, err := io.CopyN(&raw, r, int64(length))
	return raw.Bytes(), err
}

func (u *unpacker) list(depth int) (any, error) {
	length, err := u.DecodeArrayLen()
	list := &value.List{}
	for ; length > 0 && err == nil; length-- {
		var item any
		item, err = u.value(depth + 1)
		list.Append(item)
	}
	return list, err
}

func (u *unpacker) dict(depth int) (any, error) {
	length, err := u.DecodeMapLen()
	if err != nil {
		return nil, err
	}
	dict := &value.Dict{}
	for range length {
		key, err := u.value(depth + 1)
		if err != nil {
			return nil, err
		}
		if !value.Hashable(key) {
			return nil, fmt.Errorf("a %s stands as a key", value.TypeName(key))
		}
		v, err := u.value(depth + 1)
		if err != nil {
			return nil, err
		}
		dict.Set(key, v)
	}
	return dict, nil
}

const (
	// datetimeExtension is the only one of Salt's msgpack extensions that holds data.
	datetimeExtension = 78
	// integerExtension is our own, and holds hexadecimal digits.
	integerExtension = 105
	maxIntegerDigits = 4300
)

// extension returns a datetime as Python prints it, an integer, and any other as its bytes.
func (u *unpacker) extension() (any, error) {
	kind, length, err := u.DecodeExtHeader()
	if err != nil {
		return nil, err
	}
	raw, err := u.take(length)
	if kind == integerExtension && length <= maxIntegerDigits {
		if n, ok := new(big.Int).SetString(string(raw), 16); ok {
			return value.Int(n), err
		}
	}
	moment, notATime := time.Parse("20060102T15:04:05.000000", string(raw))
	switch {
	case kind != datetimeExtension || notATime != nil:
		return value.Bytes(raw), err
	case moment.Nanosecond() == 0:
		return moment.Format(time.DateTime), err
	}
	return moment.Format(time.DateTime + ".000000"), err
}

// unpackDict is [Unpack] for what must be a map.
func unpackDict(packed []byte) (*value.Dict, error) {
	v, err := Unpack(packed)
	dict, ok := v.(*value.Dict)
	if err == nil && !ok {
		err = fmt.Errorf("the master sent a %s in place of a map", value.TypeName(v))
	}
	return dict, err
}
