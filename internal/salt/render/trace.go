package render

import (
	"errors"
	"slices"
	"strings"

	"goproxy/templates"
	"goproxy/value"
)

// mayHoldConfig reports whether the file is a state file, in which config may be written inline.
func (p *pass) mayHoldConfig() bool {
	return !p.renderer.Confidential && value.Truth(p.vars.Get("sls"))
}

var errPayloadCode = errors.New("the webhook's payload has '{{', '{%', '{#' or an escape such as \\n, and this line prints such text into a file " +
	"with inline config, where it would be read as code and could add a line; " +
	"have the config's own template print it, from a template file or between {% raw %} and {% endraw %}")

// follow returns what has been read from a text, as a value that the job's trace follows.
func (p *pass) follow(text string, doc value.Document, parse func(string) (value.Document, error)) (any, error) {
	reading := templates.Reading{Text: p.doc.traced.Rewritten(text), Document: doc, Parse: parse, Origin: p.doc.Origin}
	takers := []string{"template_source", "net.load_", "pyeapi", "netmiko_config", "apply_template_on_contents", "replace_pattern", "blockreplace"}
	// Only these take config inline, and other files are spared a second reading.
	reading.Config = p.mayHoldConfig() && slices.ContainsFunc(takers, func(name string) bool {
		return strings.Contains(text, name)
	})
	if reading.Config && p.output.CodeAt != nil {
		return nil, &templates.Error{Position: *p.output.CodeAt, Err: errPayloadCode}
	}
	return reading.Follow(p.renderer.Trace), nil
}
