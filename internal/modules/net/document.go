package net

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"goproxy/drivers"
	"goproxy/internal/modules/net/configtext"
	"goproxy/netconfig"
	"goproxy/proxy"
	"goproxy/templates"
	"goproxy/value"
)

// document is config text that knows where each of its lines came from.
type document []part

// part is the text of one template or file.
type part struct {
	text   templates.Text
	origin func(line int) templates.Position
}

// verbatim is a document of text that no template wrote.
func verbatim(name, text string) document {
	origin := func(line int) templates.Position { return templates.Position{File: name, Line: line} }
	return document{{text: templates.PlainText(text), origin: origin}}
}

// givenText is a document of text that an argument holds, and that an SLS file may have made.
func givenText(ctx context.Context, call *proxy.Call, name, text string) (document, error) {
	doc := verbatim("<"+name+">", text)
	doc[0].text = call.Trace().TextOf(text)
	return doc, doc.check(ctx, call)
}

// check refuses a document that data has made into something which its templates do not say.
func (d document) check(ctx context.Context, call *proxy.Call) error {
	texts := value.Map(d, func(p part) templates.Text { return p.text })
	return configtext.Config{Text: templates.JoinTexts(texts, ""), Trace: call.Trace(), Syntax: call.Syntax(ctx), Origin: d.origin}.Check()
}

// String joins the parts as Salt does, with nothing between them.
func (d document) String() string {
	var text strings.Builder
	for _, p := range d {
		text.WriteString(p.text.String())
	}
	return netconfig.Clean(text.String())
}

// origin returns the place that began a line of the text, counted from 1.
func (d document) origin(line int) templates.Position {
	reached := 1
	for _, p := range d {
		own := 0
		for text := range strings.Lines(p.text.String()) {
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
