package netconf

import (
	"goproxy/value"
	"strings"
)

// Element is part of a request. Text and attribute values are escaped, so they
// cannot end the element or the message. The caller answers for the names.
type Element struct {
	name, attrs, content string
}

// Tag returns an element that holds others, or nothing.
func Tag(name string, children ...Element) Element {
	return Element{name: name, content: strings.Join(value.Map(children, Element.String), "")}
}

// Leaf returns an element that holds text.
func Leaf(name, text string) Element { return Element{name: name, content: escape(text)} }

// With returns the element with one more attribute.
func (e Element) With(attr, value string) Element {
	e.attrs += " " + attr + `="` + strings.ReplaceAll(escape(value), `"`, "&quot;") + `"`
	return e
}

// Name returns the element's name.
func (e Element) Name() string { return e.name }

func (e Element) String() string {
	if e.content == "" {
		return "<" + e.name + e.attrs + "/>"
	}
	return "<" + e.name + e.attrs + ">" + e.content + "</" + e.name + ">"
}

// escape leaves line breaks and quotes as they are, as the clients that devices are tested with do.
func escape(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(strings.Map(legible, text))
}

// legible replaces a character that XML cannot carry.
func legible(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff {
		return '\ufffd'
	}
	return r
}
