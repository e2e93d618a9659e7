package python

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"goproxy/value"
)

// unpack reads a message, and makes its changes. After an error the two sides are out of step.
func (c *codec) unpack(m message) (verb string, body value.Tuple, err error) {
	defer func() {
		if cause := recover(); cause != nil { // a module can write to the socket
			err = fmt.Errorf("the Python worker has sent a garbled message: %v", cause)
		}
	}()
	defer recoverRefusal(&err)
	c.walk, c.first = value.Walk{}, c.count
	var changed []*shared
	for _, change := range m[1].([]any) {
		parts := change.([]any)
		changed = append(changed, c.byNumber[number(parts[0])])
		c.fill(changed[len(changed)-1], parts[1:], 0)
	}
	body = c.decode(m[2], 0).(value.Tuple)
	for _, entry := range changed {
		c.remember(entry, entry.known)
	}
	return m[0].(string), body, nil
}

func number(wire any) int {
	n, err := strconv.Atoi(string(wire.(json.Number)))
	if err != nil {
		panic(err)
	}
	return n
}

func (c *codec) decodeAll(wire []any, depth int) []any {
	return value.Map(wire, func(item any) any { return c.decode(item, depth+1) })
}

func (c *codec) decode(wire any, depth int) any {
	c.walk.Visit(depth)
	switch wire := wire.(type) {
	case []any:
		return c.decodeTagged(wire[0].(string), wire[1:], depth)
	case json.Number:
		if n, err := strconv.Atoi(string(wire)); err == nil {
			return c.abroad.Return(n)
		}
		n, _ := new(big.Int).SetString(string(wire), 10)
		return c.abroad.Return(value.Int(n))
	case string:
		if err := value.CheckText(len(wire)); err != nil {
			panic(err)
		}
	}
	return c.abroad.Return(wire)
}

func (c *codec) decodeTagged(tag string, rest []any, depth int) any {
	var container any
	switch tag {
	case "t":
		return value.Tuple(c.decodeAll(rest, depth))
	case "f":
		f, _ := strconv.ParseFloat(rest[0].(string), 64)
		return c.abroad.Return(f)
	case "b", "x":
		raw, _ := hex.DecodeString(rest[0].(string))
		if tag == "x" {
			return string(raw)
		}
		return value.Bytes(raw)
	case "r":
		return c.byNumber[number(rest[0])].container
	case "n":
		return c.byNumber[c.first+number(rest[0])].container
	case "v":
		return c.worker.variable(Variable(rest[0].(string)))
	case "g":
		lent := c.lent[number(rest[0])]
		if !slices.Contains(c.worker.calls, c.lentTo[lent]) {
			refuse("a template's %s was kept after the call that it was passed to", value.TypeName(lent))
		}
		return lent
	case "o":
		n := number(rest[0])
		if c.objects[n] == nil {
			c.objects[n] = &object{worker: c.worker, number: n, typeName: rest[1].(string), text: rest[2].(string)}
		}
		c.objects[n].isFalse = rest[3] == false
		return c.objects[n]
	case "l":
		container = &value.List{}
	case "s":
		container = &value.Set{}
	default:
		container = &value.Dict{}
	}
	c.fill(c.share(container), rest, depth)
	return container
}

// fill gives a container new parts.
func (c *codec) fill(entry *shared, wire []any, depth int) {
	parts := c.decodeAll(wire, depth)
	key := func(v any) any {
		if !value.Hashable(v) {
			refuse("a %s cannot be a key", value.TypeName(v))
		}
		return v
	}
	switch container := entry.container.(type) {
	case *value.List:
		container.Items = parts
	case *value.Set:
		*container = *value.NewSet(value.Map(parts, key)...)
	case *value.Dict:
		container.Clear()
		for pair := range slices.Chunk(parts, 2) {
			container.Set(key(pair[0]), pair[1])
		}
	}
	entry.known = partsOf(entry.container)
}
