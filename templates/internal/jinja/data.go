package jinja

import (
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/redact"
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

func (s *loadStatement) execute(f *frame) {
	captured := s.content.capture(f, true)
	s.target.assign(f, f.scope, s.format.read(f, captured.Text(), captured.Origins(), nil))
}

// filter is v | load_yaml and its kin.
func (format format) filter(f *frame, v any) (_ any, err error) {
	defer catch(&err)
	switch v := v.(type) {
	case string:
		return format.read(f, f.tracer.TextOf(v), nil, nil), nil
	case value.Bytes:
		return format.read(f, engine.PlainText(string(v)), nil, nil), nil
	case *module:
		return format.read(f, v.out.Text(), v.out.Origins(), v), nil
	}
	if format == textFormat {
		return v, python.Usable(v)
	}
	return nil, python.WrongType("a text", v)
}

// read parses text. Its origins, and the module that wrote it, may be nil.
func (format format) read(f *frame, traced engine.Text, origins *engine.Origins, from *module) any {
	if format == textFormat {
		return f.tracer.Keep(traced)
	}
	text := traced.String()
	key, cost := dataKey{format, text}, parseCost*len(text)
	var file *template
	if from != nil {
		if file = from.template; format == yamlFormat && file.hasParsed(key) {
			cost = lengthOf(text)
		}
	}
	f.spend(loadCost/2 + cost)
	doc, size, secrets, err := f.engine.parse(key, from)
	if err != nil {
		check(format.explain(f, err, origins, file))
	}
	f.request.Imported(secrets)
	where := func(line int) engine.Position {
		if at, ok := origins.Find(line); ok {
			return at
		}
		return f.position()
	}
	for _, warning := range doc.Warnings {
		f.warn(where(warning.Line), warning.Message)
	}
	parse := func(twin string) (value.Document, error) { return dataKey{format, twin}.parse() }
	f.allocate(size)
	return f.tracer.Read(doc, traced, parse, where)
}

// dataKey is a text in YAML or JSON.
type dataKey struct {
	format format
	text   string
}

// parsed is an imported text that has been read.
type parsed struct {
	key     dataKey
	doc     engine.FrozenDocument
	size    int
	secrets []redact.Secret
}

func (t *template) hasParsed(key dataKey) bool { return t.parsed != nil && t.parsed.key == key }

// parse returns a document that is the caller's to change, its size and its secrets. An imported
// text is read once in a render, or once for all renders if it is common to them.
func (e *Engine) parse(key dataKey, from *module) (doc value.Document, size int, secrets []redact.Secret, err error) {
	if from == nil {
		doc, err = key.parse()
		return doc, dataSize(doc.Value), redact.FindSecrets(doc.Value), err
	}
	file := from.template
	switch {
	case file.hasParsed(key):
	case from.common:
		file.parsed, err = e.documents.Get(key, compiledSize*len(key.text), dataKey.freeze)
	default:
		file.parsed, err = key.freeze()
	}
	if err != nil {
		return doc, 0, nil, err
	}
	return file.parsed.doc.Thaw(), file.parsed.size, file.parsed.secrets, nil
}

func (key dataKey) parse() (value.Document, error) {
	if key.format == yamlFormat {
		return value.ReadYAML(key.text)
	}
	return value.ReadJSON(key.text)
}

func (key dataKey) freeze() (*parsed, error) {
	doc, err := key.parse()
	if err != nil {
		return nil, err
	}
	if key.format == yamlFormat {
		doc.Value = value.Clone(doc.Value) // each alias becomes a value of its own
	}
	return &parsed{key: key, size: dataSize(doc.Value), secrets: redact.FindSecrets(doc.Value), doc: engine.FreezeDocument(doc)}, nil
}

func dataSize(v any) int { return entrySize / 2 * unfolded(v, 0, value.MaxNodes) }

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
