package fetch

import (
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/source/external"
	"goproxy/templates"
	"goproxy/value"
)

// MaxSize is the size of the largest reply or output, in bytes.
const MaxSize = value.MaxYAMLSize

// Format is "JSON" or "YAML".
type Format string

// The formats.
const (
	JSON Format = "JSON"
	YAML Format = "YAML"
)

// Reader reads the replies or the output of one entry.
type Reader struct {
	Format Format
	// What names the text in messages, as in "the reply". At is the entry's place.
	What string
	At   templates.Position
	// Namespace, if it is set, is the key that the data goes under. The data then need not be a mapping.
	Namespace string
}

// Document is a text that has been read once, for any number of devices.
type Document struct {
	data     value.Frozen
	misreads []value.Misread
	warnings []value.Warning
}

// Read returns a text's data. No error quotes a value.
func (r Reader) Read(raw []byte) (Document, error) {
	doc, err := r.parse(raw)
	if syntax, ok := errors.AsType[*value.SyntaxError](err); ok {
		err = fmt.Errorf("line %d of %s is not valid %s: %s", max(syntax.Line, 1), r.What, r.Format, syntax.Message)
	}
	if err != nil {
		return Document{}, OfOne(err)
	}
	return Document{data: value.Freeze(doc.Value), misreads: doc.Misreads, warnings: doc.Warnings}, nil
}

func (r Reader) parse(raw []byte) (doc value.Document, _ error) {
	text, err := value.DecodeText(raw)
	switch text = strings.ReplaceAll(text, "\r\n", "\n"); {
	case err != nil, strings.TrimSpace(text) == "":
	case r.Format == JSON:
		doc, err = value.ReadJSON(text)
	default:
		doc, err = value.ReadYAML(text)
	}
	switch _, isMapping := doc.Value.(*value.Dict); {
	case err != nil:
		return doc, err
	case doc.Value == nil:
		return doc, fmt.Errorf("%s is empty; for a device without data, it must be {}", r.What)
	case r.Namespace != "":
		doc.Value = value.NewDict(r.Namespace, doc.Value)
	case !isMapping:
		return doc, fmt.Errorf("%s must be a mapping of keys to values, not of type %s", r.What, value.TypeName(doc.Value))
	}
	return doc, nil
}

// Take returns a copy of the data for one device, whose job follows the values that YAML changed.
func (r Reader) Take(doc Document, q external.Query) *value.Dict {
	if len(doc.misreads)+len(doc.warnings) > 0 {
		job := q.Renderer()
		for _, m := range doc.misreads {
			job.Trace.Add(m, fmt.Sprintf("%s (line %d of %s)", r.At, m.Line, r.What))
		}
		for _, w := range doc.warnings {
			job.Warning(r.At, fmt.Sprintf("line %d of %s: %s", w.Line, r.What, w.Message))
		}
	}
	data, _ := doc.data.Thaw().(*value.Dict)
	return data
}
