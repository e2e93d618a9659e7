package saltfilters

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

// formatXML writes a dict's last entry as a document. Within it, scalars in a
// dict are attributes, dicts are elements, and a list repeats its element.
func formatXML(v any) (string, error) {
	d, err := asDict(v)
	if err != nil {
		return "", err
	}
	var name, root any
	for key, content := range d.All() {
		if !python.Is[*value.List](content) {
			name, root = key, content
		}
	}
	if name == nil {
		return "", errors.New("an XML document needs one root element")
	}
	w := xmlWriter{escaper: strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", ">", "&gt;")}
	w.out.Write(`<?xml version="1.0" ?>`, "\n")
	w.element(name, root, "")
	return w.out.Text()
}

type xmlWriter struct {
	out     python.Builder
	escaper *strings.Replacer
}

func (w *xmlWriter) element(key, content any, indent string) {
	switch content := content.(type) {
	case *value.List:
		for _, item := range content.Items {
			w.element(key, item, indent)
		}
	case *value.Dict:
		w.parent(w.name(key), content, indent)
	default:
		if !python.Is[string](content) && !value.IsNumber(content) {
			w.out.Fail(python.WrongType("a text, a number, a list or a dict", content))
		}
		name, text := w.name(key), strings.ReplaceAll(strings.ReplaceAll(w.text(content), "\r\n", "\n"), "\r", "\n")
		if text == "" {
			w.out.Write(indent, "<", name, "/>\n")
		} else {
			w.out.Write(indent, "<", name, ">", text, "</", name, ">\n")
		}
	}
}

func (w *xmlWriter) parent(name string, content *value.Dict, indent string) {
	w.out.Write(indent, "<", name)
	children := &value.Dict{}
	for key, v := range content.All() {
		if python.Is[*value.Dict](v) || python.Is[*value.List](v) {
			children.Set(key, v)
			continue
		}
		if key == nil {
			key = "None" // the only name besides a text that Salt allows an attribute
		}
		w.out.Write(" ", w.name(key), `="`, w.text(v), `"`)
	}
	if children.Len() == 0 {
		w.out.Write("/>\n")
		return
	}
	w.out.Write(">\n")
	for key, child := range children.All() {
		w.element(key, child, indent+" ")
	}
	w.out.Write(indent, "</", name, ">\n")
}

func (w *xmlWriter) name(key any) string {
	name, _ := key.(string)
	valid := name != ""
	for i, r := range name {
		valid = valid && (unicode.IsLetter(r) || r == '_' || i > 0 && (unicode.IsDigit(r) || strings.ContainsRune("-.:", r)))
	}
	if !valid {
		w.out.Fail(fmt.Errorf("%.100s is not a name that XML allows", value.Repr(key)))
	}
	return name
}

func (w *xmlWriter) text(v any) string {
	if w.out.Err() != nil {
		return ""
	}
	text := value.Str(v)
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\n\r", r) }) {
		w.out.Fail(errors.New("XML cannot hold a control character"))
	}
	return w.escaper.Replace(text)
}
