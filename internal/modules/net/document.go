package net

import (
	"errors"
	"fmt"
	"strings"

	"goproxy/drivers"
	"goproxy/netconfig"
	"goproxy/templates"
)

// document is config text that knows where each of its lines came from.
type document []part

// part is the text of one template or file.
type part struct {
	text   string
	origin func(line int) templates.Position
}

// verbatim is a document of text that no template wrote.
func verbatim(name, text string) document {
	origin := func(line int) templates.Position { return templates.Position{File: name, Line: line} }
	return document{{text: text, origin: origin}}
}

// String joins the parts as Salt does, with nothing between them.
func (d document) String() string {
	var text strings.Builder
	for _, p := range d {
		text.WriteString(p.text)
	}
	return netconfig.Clean(text.String())
}

// origin returns the place that began a line of the text, counted from 1.
func (d document) origin(line int) templates.Position {
	reached := 1
	for _, p := range d {
		own := 0
		for text := range strings.Lines(p.text) {
			own++
			// A lone carriage return in a value ends a line for the device, but not for the template.
			ends := strings.Count(netconfig.Clean(text), "\n")
			if line == reached || line < reached+ends {
				return p.origin(own)
			}
			reached += ends
			if line == reached && !strings.HasSuffix(text, "\n") {
				return p.origin(own)
			}
		}
	}
	return templates.Position{}
}

// locate puts the file and line in front of an error that is about a line of the text.
func (d document) locate(err error) error {
	var line int
	if rejection, ok := errors.AsType[*drivers.Rejection](err); ok {
		line = rejection.Command.Line
	} else if fault, ok := errors.AsType[*drivers.TextError](err); ok {
		line = fault.Line
	}
	if line <= 0 {
		return err
	}
	return fmt.Errorf("%s: %w", d.origin(line), err)
}
