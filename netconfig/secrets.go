package netconfig

import (
	"goproxy/drivers"
	"goproxy/internal/redact"
)

// SecretFinder returns the function with which a masker finds the secrets in a platform's config lines.
func SecretFinder(syntax drivers.Syntax) func(line string) []redact.Span {
	return func(line string) []redact.Span {
		var spans []redact.Span
		for _, span := range syntax.Secrets(line) {
			spans = append(spans, redact.Span(span))
		}
		return spans
	}
}
