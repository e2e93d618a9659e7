package netconf

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"goproxy/value"
)

// maxDepth is far above the nesting of any reply.
const maxDepth = 200

// Node is an element of a reply, without its namespace. A nil Node is an empty
// one, so a path may lead through elements that a device has left out.
type Node struct {
	Name     string
	Children []*Node
	attrs    []xml.Attr
	text     []byte
}

// Parse reads one message. It forgives what Junos is known to send: stray
// control characters, bare ampersands, and elements that their parent's end closes.
func Parse(message []byte) (*Node, error) {
	decoder := xml.NewDecoder(bytes.NewReader(bytes.Map(legible, message)))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	path := []*Node{{}}
	for len(path) <= maxDepth {
		token, err := decoder.Token()
		if err != nil {
			return nil, errors.New("the reply is not well-formed XML") // err may quote a secret
		}
		parent := path[len(path)-1]
		switch token := token.(type) {
		case xml.StartElement:
			child := &Node{Name: token.Name.Local, attrs: token.Attr}
			parent.Children, path = append(parent.Children, child), append(path, child)
		case xml.CharData:
			parent.text = append(parent.text, token...)
		case xml.EndElement:
			if path = path[:len(path)-1]; len(path) == 1 {
				return parent, nil
			}
		}
	}
	return nil, fmt.Errorf("the reply is nested more than %d deep", maxDepth)
}

// At follows a path of children's names, taking the first of each.
func (n *Node) At(path ...string) *Node {
	if n == nil || len(path) == 0 {
		return n
	}
	for _, child := range n.Children {
		if child.Name == path[0] {
			return child.At(path[1:]...)
		}
	}
	return nil
}

// All returns the outermost descendants that have a name, in order.
func (n *Node) All(name string) (found []*Node) {
	if n == nil {
		return nil
	}
	for _, child := range n.Children {
		if child.Name == name {
			found = append(found, child)
		} else {
			found = append(found, child.All(name)...)
		}
	}
	return found
}

// First returns the first descendant that has a name, or nil.
func (n *Node) First(name string) *Node { return cmp.Or(n.All(name)...) }

// Text returns the text at a path, without the space around it.
func (n *Node) Text(path ...string) string { return strings.TrimSpace(n.At(path...).Verbatim()) }

// Verbatim returns the element's own text as it was sent.
func (n *Node) Verbatim() string {
	if n == nil {
		return ""
	}
	return string(n.text)
}

// Element returns the node as part of a request, without namespaces.
func (n *Node) Element() Element {
	e := Leaf(n.Name, n.Text())
	if len(n.Children) > 0 {
		e = Tag(n.Name, value.Map(n.Children, (*Node).Element)...)
	}
	for _, attr := range n.attrs {
		if attr.Name.Space == "" && attr.Name.Local != "xmlns" {
			e = e.With(attr.Name.Local, attr.Value)
		}
	}
	return e
}

// Attr returns an attribute, whatever its prefix, or "".
func (n *Node) Attr(name string) string {
	if n == nil {
		return ""
	}
	for _, attr := range n.attrs {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}
