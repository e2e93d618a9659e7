package http

import (
	"encoding/xml"
	"io"
	"strings"

	"goproxy/value"
)

// maxElements is how many elements an XML reply may have.
const maxElements = 400_000

type element struct {
	name     string
	text     []byte
	children []*element
}

// parseXML lists the root's children as Salt does, without their attributes.
func parseXML(text string) (any, error) {
	root, err := readRoot(text)
	if err != nil {
		return nil, err
	}
	return value.ListOf(value.Map(root.children, (*element).dict)), nil
}

func readRoot(text string) (*element, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	open := []*element{{}}
	for count := 0; ; {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		current := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if count++; count > maxElements {
				return nil, &value.LimitError{Limit: "number of XML elements", Max: maxElements}
			}
			if err := value.CheckDepth(len(open)); err != nil {
				return nil, err
			}
			child := &element{name: token.Name.Local}
			current.children, open = append(current.children, child), append(open, child)
		case xml.CharData:
			current.text = append(current.text, token...)
		case xml.EndElement:
			if open = open[:len(open)-1]; len(open) == 1 {
				return current, nil
			}
		}
	}
}

// content is a dict of e's children, or else its text, or else None.
func (e *element) content() any {
	switch {
	case e.children != nil:
		return e.dict()
	case len(e.text) > 0:
		return string(e.text)
	}
	return nil
}

// dict gathers children that share a name in a list. As in Salt, those after
// the first are dicts even if they hold only text.
func (e *element) dict() *value.Dict {
	if e.children == nil {
		return value.NewDict(e.name, e.content())
	}
	d := &value.Dict{}
	for _, child := range e.children {
		earlier, repeated := d.Lookup(child.name)
		if list, ok := earlier.(*value.List); ok {
			list.Append(child.dict())
		} else if repeated {
			d.Set(child.name, value.NewList(earlier, child.dict()))
		} else {
			d.Set(child.name, child.content())
		}
	}
	return d
}
