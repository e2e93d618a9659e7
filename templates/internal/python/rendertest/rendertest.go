// Package rendertest checks operators, methods and filters through whole templates,
// which is the one notation that both Salt and goproxy read.
package rendertest

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/templates"
	"goproxy/value"
)

// Recorded renders each line of a file and compares it with what Salt gave. A line is
// the JSON array [template, output or null for an error, whether undefined values are lenient].
func Recorded(t *testing.T, file string) {
	t.Helper()
	renderer := templates.NewRenderer()
	for line := range strings.Lines(testkit.ReadFile(t, file)) {
		var request templates.Request
		var want *string
		if err := json.Unmarshal([]byte(line), &[]any{&request.Source.Text, &want, &request.Options.AllowUndefined}); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		got, err := renderer.Render(t.Context(), request)
		switch {
		case err != nil && (want != nil || strings.Contains(err.Error(), "runtime error")):
			t.Errorf("%s failed: %v", strings.TrimSpace(line), err)
		case err == nil && (want == nil || got.Text != *want):
			t.Errorf("%s gave %q", strings.TrimSpace(line), got.Text)
		}
	}
}

// Limited checks that each expression fails at a limit whose name contains the given words.
func Limited(t *testing.T, limit string, expressions ...string) {
	t.Helper()
	for _, expression := range expressions {
		err := evaluate(t, expression)
		if reached, ok := errors.AsType[*value.LimitError](err); !ok || !strings.Contains(reached.Limit, limit) {
			t.Errorf("%s gave %v, want the limit on %s", expression, err, limit)
		}
	}
}

// Explained checks that each expression fails with a message that contains its text.
func Explained(t *testing.T, messages map[string]string) {
	t.Helper()
	for expression, want := range messages {
		if err := evaluate(t, expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", expression, err, want)
		}
	}
}

// evaluate returns the error of an expression, and drops its value.
func evaluate(t *testing.T, expression string) error {
	source := templates.Source{Text: "{% set result = " + expression + " %}"}
	_, err := templates.NewRenderer().Render(t.Context(), templates.Request{Source: source})
	return err
}
