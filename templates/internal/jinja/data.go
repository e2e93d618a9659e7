package jinja

import (
	"errors"
	"fmt"
	"strings"

	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

// format is a language that Salt's import_ and load_ tags and filters read.
type format string

const (
	noFormat   format = ""
	yamlFormat format = "yaml"
	jsonFormat format = "json"
	textFormat format = "text"
)

// formatOf returns the format in a name such as "load_yaml".
func formatOf(name, prefix string) format {
	switch rest, ok := strings.CutPrefix(name, prefix); format(rest) {
	case yamlFormat, jsonFormat, textFormat:
		if ok {
			return format(rest)
		}
	}
	return noFormat
}

type loadStatement struct {
	format  format
	target  target
	content scopedBody
}

func (s *loadStatement) execute(f *frame) error {
	captured, err := s.content.capture(f, true)
	if err != nil {
		return err
	}
	v, err := s.format.read(f, captured.String(), captured.Origins(), nil)
	if err != nil {
		return err
	}
	return s.target.assign(f, f.scope, v)
}

// filter is v | load_yaml and its kin.
func (format format) filter(f *frame, v any) (any, error) {
	switch v := v.(type) {
	case string:
		return format.read(f, v, nil, nil)
	case value.Bytes:
		return format.read(f, string(v), nil, nil)
	case *module:
		return format.read(f, v.String(), v.out.Origins(), v.template)
	}
	if format == textFormat {
		return v, python.Usable(v)
	}
	return nil, python.WrongType("a text", v)
}

// read parses text. Its origins, and the file that it is imported from, may be nil.
func (format format) read(f *frame, text string, origins *engine.Origins, file *template) (any, error) {
	if format == textFormat {
		return text, nil
	}
	cost := parseCost * len(text)
	if file != nil && format == yamlFormat {
		if file.parsed == text {
			cost = lengthOf(text)
		}
		file.parsed = text
	}
	if err := f.meter.Step(loadCost/2 + cost); err != nil {
		return nil, err
	}
	doc, err := format.parse(f.engine, text, file != nil)
	if err != nil {
		return nil, format.explain(f, err, origins, file)
	}
	for _, warning := range doc.Warnings {
		at, ok := origins.Find(warning.Line)
		if !ok {
			at = f.position()
		}
		f.warn(at, warning.Message)
	}
	return doc.Value, f.allocate(entrySize / 2 * unfolded(doc.Value, 0, value.MaxNodes))
}

func (format format) parse(e *Engine, text string, imported bool) (doc value.Document, err error) {
	switch {
	case format == jsonFormat:
		doc.Value, err = value.ParseJSON(text)
	case imported: // the same text for every device, as a rule
		doc, err = e.documents.Get(text, compiledSize*len(text), value.ReadYAML)
		doc.Value = value.Clone(doc.Value)
	default:
		doc, err = value.ReadYAML(text)
	}
	return doc, err
}

// explain moves a syntax error to the template line that wrote the faulty text.
func (format format) explain(f *frame, err error, origins *engine.Origins, file *template) error {
	name := strings.ToUpper(string(format))
	syntax, ok := errors.AsType[*value.SyntaxError](err)
	if !ok {
		return err
	}
	at, ok := origins.Find(syntax.Line)
	if !ok {
		if file != nil {
			name += " in " + file.file
		}
		return fmt.Errorf("invalid %s: %w", name, err)
	}
	if file == nil && at.File == f.template.file {
		f.line = at.Line
	} else {
		f.top = &frame{activation: activation{template: &template{file: at.File}}, line: at.Line, caller: f, action: action{verb: "imported"}}
	}
	if syntax.Err != nil {
		return fmt.Errorf("invalid %s: %w", name, syntax.Err)
	}
	return fmt.Errorf("invalid %s: %s", name, syntax.Message)
}
