// Package fields reads typed values out of a request's body or a section of the
// configuration. It refuses unknown keys, and remembers the first fault. No
// message quotes a text, which might be a secret.
package fields

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"goproxy/internal/job"
	"goproxy/internal/salt/config"
	"goproxy/internal/suggest"
	"goproxy/value"
)

// MinSecret is the length of the shortest token or signing secret.
const MinSecret = 16

// Field is one place in a document. One that is missing or null reads as the zero value.
type Field struct {
	Value any
	path  []any
	*document
}

type document struct {
	config *config.Config // nil for a request
	err    error
}

// Of returns the top of a request's body.
func Of(body any) Field { return Field{Value: body, document: &document{}} }

// Setting returns a top-level key of the configuration. Its faults have a file and a line.
func Setting(cfg *config.Config, key string) Field {
	return Field{Value: cfg.Opts.Get(key), path: []any{key}, document: &document{config: cfg}}
}

// Err returns the first fault anywhere in the document.
func (f Field) Err() error { return f.err }

// Failf records a fault. The message goes on from the field's name.
func (f Field) Failf(format string, args ...any) {
	if f.err != nil {
		return
	}
	f.err = fmt.Errorf("%s %w", f, fmt.Errorf(format, args...))
	if f.config != nil {
		f.err = &config.Error{Position: f.config.PositionOf(f.path...), Err: f.err}
	}
}

// String returns the field's name, such as api:listen.
func (f Field) String() string {
	if len(f.path) == 0 {
		return "the body"
	}
	return strings.Join(value.Strs(f.path), ":")
}

// Name returns the field's own key.
func (f Field) Name() string { return value.Str(f.path[len(f.path)-1]) }

// IsSet reports whether the field has a value.
func (f Field) IsSet() bool { return f.Value != nil }

func (f Field) child(step, v any) Field {
	return Field{Value: v, path: append(slices.Clip(f.path), step), document: f.document}
}

func as[T any](f Field, want string) T {
	v, ok := f.Value.(T)
	if !ok && f.IsSet() {
		f.Failf("must be %s, not of type %s", want, value.TypeName(f.Value))
	}
	return v
}

// Dict reads a mapping.
func (f Field) Dict() *value.Dict { return as[*value.Dict](f, "a mapping") }

// Text reads a text.
func (f Field) Text() string { return as[string](f, "text") }

// Flag reads true or false.
func (f Field) Flag() bool { return as[bool](f, "true or false") }

// Get returns a key of a mapping.
func (f Field) Get(key string) Field { return f.child(key, f.Dict().Get(key)) }

// Members returns every key of a mapping.
func (f Field) Members() (members []Field) {
	for key, v := range f.Dict().All() {
		members = append(members, f.child(key, v))
	}
	return members
}

// Only refuses a mapping that has any other key.
func (f Field) Only(known ...string) {
	for _, member := range f.Members() {
		if !slices.Contains(known, member.Name()) {
			member.Failf("is not a known key%s", suggest.Question(member.Name(), known))
		}
	}
}

// Items returns the items of a list.
func (f Field) Items() (items []Field) {
	if list := as[*value.List](f, "a list"); list != nil {
		for i, item := range list.Items {
			items = append(items, f.child(i, item))
		}
	}
	return items
}

// Texts reads a list of texts.
func (f Field) Texts() (texts []string) {
	for _, item := range f.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Secret reads a token or a signing secret, without the space around it.
func (f Field) Secret() string {
	secret := strings.TrimSpace(f.Text())
	switch {
	case strings.HasPrefix(secret, "sdb://"): // a reference is no secret
		f.Failf("has an sdb:// address that was not looked up")
	case len(secret) < MinSecret:
		f.Failf("must have at least %d characters", MinSecret)
	}
	return secret
}

// StrategyKeys are those that [Field.Strategy] reads.
func StrategyKeys() []string {
	return []string{"parallel", "batch", "max_failures", "canary", "pause", "never_together"}
}

// Strategy reads the [StrategyKeys] of a mapping.
func (f Field) Strategy() (strategy job.Strategy) {
	parallel, batch, failures := f.Get("parallel"), f.Get("batch"), f.Get("max_failures")
	if strategy.Parallel = as[int](parallel, "a whole number"); strategy.Parallel < 0 || strategy.Parallel > job.MaxParallel {
		parallel.Failf("must be from 1 to %d", job.MaxParallel)
	}
	if strategy.MaxFailures = as[int](failures, "a whole number"); strategy.MaxFailures < 0 {
		failures.Failf("cannot be negative")
	}
	if batch.IsSet() {
		var err error
		if strategy.Batch, err = job.ParseBatch(value.Str(batch.Value)); err != nil {
			batch.Failf("is wrong: %w", err)
		}
	}
	canary, pause := f.Get("canary"), f.Get("pause")
	if strategy.Canary = as[int](canary, "a whole number"); strategy.Canary < 0 {
		canary.Failf("cannot be negative")
	}
	if pause.IsSet() {
		var err error
		if strategy.Pause, err = time.ParseDuration(value.Str(pause.Value)); err != nil || strategy.Pause < 0 || strategy.Pause > job.MaxPause {
			pause.Failf("must be a time such as 30s or 5m, of at most %s", job.MaxPause)
		}
	}
	strategy.NeverTogether = f.Get("never_together").Texts()
	return strategy
}
