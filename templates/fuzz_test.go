package templates_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"goproxy/templates"
)

func FuzzParseJinja(f *testing.F) {
	for _, r := range readRecordings(f) {
		f.Add(r.Template, r.Options != nil)
	}
	renderer := templates.NewRenderer()
	f.Fuzz(func(t *testing.T, text string, withOptions bool) {
		var options templates.Options
		if withOptions {
			options = templates.Options{TrimBlocks: true, LStripBlocks: true, LineStatementPrefix: "%", LineCommentPrefix: "##"}
		}
		_, err := renderer.Inspect(templates.Jinja, templates.Source{Text: text}, options)
		if located, ok := errors.AsType[*templates.Error](err); err != nil && (!ok || located.Line == 0 || isPanic(err)) {
			t.Errorf("got %v, want an error with a line", err)
		}
	})
}

func FuzzRender(f *testing.F) {
	engines := []templates.Engine{templates.Jinja, templates.Pongo2, templates.GoTemplate}
	for _, r := range readRecordings(f) {
		f.Add(r.Template)
	}
	for _, e := range otherEngineExamples() {
		f.Add(e.text)
	}
	fixture := newFixture(f)
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for _, engine := range engines {
			out, err := fixture.Render(ctx, fixture.request(engine, text))
			out.Origin(1)
			// pongo2 panics where it means to fail, as on a division by zero.
			if _, ok := errors.AsType[*templates.Error](err); err != nil && (!ok || engine != templates.Pongo2 && isPanic(err)) {
				t.Errorf("%s: %v", engine, err)
			}
		}
	})
}
