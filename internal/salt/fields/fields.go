// Package fields reads typed values out of a request's body or a section of the
// configuration. It refuses unknown keys, and remembers the first fault. No
// message quotes a text, which might be a secret.
package fields

import (
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/internal/salt/config"
	"goproxy/internal/suggest"
	"goproxy/templates"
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
func Setting(cfg *config.Config, key string) Field { return At(cfg, cfg.Opts.Get(key), key) }

// At is [Setting] for a value that stands at a path of keys and list indexes.
func At(cfg *config.Config, v any, path ...any) Field {
	return Field{Value: v, path: path, document: &document{config: cfg}}
}

// Position returns where a field of the configuration is written.
func (f Field) Position() templates.Position { return f.config.PositionOf(f.path...) }

// Err returns the first fault anywhere in the document.
func (f Field) Err() error { return f.err }

// Failf records a fault. The message goes on from the field's name.
func (f Field) Failf(format string, args ...any) {
	if f.err == nil {
		f.err = f.Errorf(format, args...)
	}
}

// Errorf returns what [Field.Failf] would record, for a fault that shows only later.
func (f Field) Errorf(format string, args ...any) error {
	err := fmt.Errorf("%s %w", f, fmt.Errorf(format, args...))
	if f.config != nil {
		return &config.Error{Position: f.Position(), Err: err}
	}
	return err
}

// String returns the field's name, such as api:listen.
func (f Field) String() string {
	if len(f.path) == 0 {
		return "the body"
	}
	return loginInURL().ReplaceAllString(strings.Join(value.Strs(f.path), ":"), "://")
}

// A git remote's options stand under its URL.
var loginInURL = lazy.Regexp(`://.*@`)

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

// FlagOr is [Field.Flag] with a default.
func (f Field) FlagOr(fallback bool) bool { return f.Flag() || !f.IsSet() && fallback }

// Int reads a whole number.
func (f Field) Int() int { return as[int](f, "a whole number") }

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

// Arguments reads what Salt passes to a function with these parameters: a mapping as keywords, a
// list as arguments in order, and any other value as the first argument. It refuses one too many.
func (f Field) Arguments(names ...string) map[string]Field {
	given := []Field{f}
	switch f.Value.(type) {
	case *value.Dict:
		f.Only(names...)
		given = value.Map(names, f.Get)
	case *value.List:
		if given = f.Items(); len(given) > len(names) {
			f.Failf("has more arguments than %s", strings.Join(names, ", "))
		}
	}
	args := map[string]Field{}
	for i, name := range names {
		if args[name] = f.child(name, nil); i < len(given) {
			args[name] = given[i]
		}
	}
	return args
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
