package python

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"strconv"
	"unicode/utf8"

	"goproxy/templates"
	"goproxy/value"
)

// message is a verb, the shared containers that have changed, a tuple, and the numbers of the containers to forget.
//
// A change is a container's number, and then its parts. None, booleans, integers and text are
// as in JSON. Every other value is a list that starts with a tag:
//
//	f TEXT            float
//	b HEX, x HEX      bytes, and text that is no UTF-8
//	t, l, s PARTS...  tuple, list, set
//	d PARTS...        dict, with keys and values in turn
//	r NUMBER          a shared container
//	n PLACE           from Python: one of the containers that this message shares
//	v NAME            a [Variable]
//	o NUMBER ...      an object of Python's; from there with its type, text and truth
//	g NUMBER ...      an object of goproxy's; from here with its text
type message []any

// codec turns values into messages and back.
type codec struct {
	sharing
	worker  *worker
	abroad  *templates.Abroad
	objects map[int]*object
	lent    []any
	lentTo  map[any]*call
	walk    value.Walk // of the message at hand
	first   int        // the number of its first new container
}

func newCodec(w *worker, abroad *templates.Abroad) *codec {
	return &codec{
		sharing: sharing{byNumber: map[int]*shared{}, byAddress: map[any]*shared{}},
		worker:  w, abroad: abroad, objects: map[int]*object{}, lentTo: map[any]*call{},
	}
}

// pack returns a message without its last part. After an error it is as if nothing had been packed.
func (c *codec) pack(verb string, body value.Tuple, syncs, lasts bool) (_ message, err error) {
	c.walk, c.first = value.Walk{}, c.count
	defer func() {
		if err != nil {
			c.dropSince(c.first)
			c.count = c.first
		}
	}()
	defer recoverRefusal(&err)
	var changed []*shared
	if syncs {
		changed = c.changed()
	}
	changes := value.Map(changed, func(e *shared) []any { return c.encodeAll(e.number, partsOf(e.container), 0) })
	encoded := c.encode(body, 0)
	for _, entry := range changed {
		c.remember(entry, partsOf(entry.container))
	}
	if lasts {
		c.tie(body, forLife)
	}
	return message{verb, changes, encoded}, nil
}

// refusal is the panic for a value that cannot cross.
type refusal struct{ error }

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

func recoverRefusal(err *error) {
	switch cause := recover().(type) {
	case nil:
	case refusal:
		*err = cause.error
	case *value.LimitError:
		*err = cause
	default:
		panic(cause)
	}
}

func (c *codec) encodeAll(head any, parts []any, depth int) []any {
	encoded := append(make([]any, 0, 1+len(parts)), head)
	for _, part := range parts {
		encoded = append(encoded, c.encode(part, depth+1))
	}
	return encoded
}

func (c *codec) encode(v any, depth int) any {
	c.walk.Visit(depth)
	c.abroad.Leave(v)
	switch v := v.(type) {
	case nil, bool, int, *big.Int:
		return v
	case string:
		if utf8.ValidString(v) {
			return v
		}
		return []any{"x", hex.EncodeToString([]byte(v))}
	case float64:
		return []any{"f", strconv.FormatFloat(v, 'g', -1, 64)}
	case value.Bytes:
		return []any{"b", hex.EncodeToString([]byte(v))}
	case value.Tuple:
		return c.encodeAll("t", v, depth)
	case *value.List:
		return c.encodeContainer("l", v, depth)
	case *value.Set:
		return c.encodeContainer("s", v, depth)
	case *value.Dict:
		if v == nil {
			v = &value.Dict{}
		}
		return c.encodeContainer("d", v, depth)
	case Variable:
		return []any{"v", v}
	case *object:
		if v.worker != c.worker {
			refuse("%w", errGone)
		}
		return []any{"o", v.number}
	case value.Object:
		c.lent, c.lentTo[v] = append(c.lent, v), c.worker.calls[len(c.worker.calls)-1]
		return []any{"g", len(c.lent) - 1, v.String()}
	}
	refuse("a %s cannot be passed to Python", value.TypeName(v))
	return nil
}

func (c *codec) encodeContainer(tag string, container any, depth int) []any {
	if entry := c.byAddress[container]; entry != nil {
		return []any{"r", entry.number}
	}
	entry := c.share(container)
	entry.known = partsOf(container)
	return c.encodeAll(tag, entry.known, depth)
}
