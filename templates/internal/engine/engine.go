// Package engine holds what the template engines share: their view of a
// request, positioned errors, and the budget that bounds a render.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"goproxy/internal/redact"
	"goproxy/value"
)

// Source is the text of one template.
type Source struct {
	Name string // within the loader, such as "a/b.jinja"
	Path string // what messages show; Name stands in if it is empty
	Text string
}

// File returns the name that messages give the source.
func (s Source) File() string {
	return cmp.Or(s.Path, s.Name, "<template>")
}

// Loader finds the templates that another one includes, imports or extends.
type Loader interface {
	// Load returns an error that wraps [io/fs.ErrNotExist] for a missing template.
	Load(ctx context.Context, name string) (Source, error)
}

// NoFiles is the loader of a pongo2 set that must load nothing.
type NoFiles struct{}

// Abs returns the name as it is.
func (NoFiles) Abs(_, name string) string { return name }

// Get finds no file.
func (NoFiles) Get(string) (io.Reader, error) { return nil, fs.ErrNotExist }

// Functions are what a template reaches through the variable salt.
type Functions interface {
	Has(name string) bool
	// Call is also given the names that Has denies, and explains them in its error.
	Call(ctx context.Context, name string, args value.Args) (any, error)
}

// Position is a line of a template.
type Position struct {
	File string
	Line int // from 1; 0 if unknown
}

// String returns "FILE:LINE", or only the file if the line is unknown.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Request is one render, as an engine sees it.
type Request struct {
	Source    Source
	Vars      *value.Dict
	Loader    Loader    // may be nil
	Functions Functions // may be nil
	Warn      func(Position, string)
	Meter     *Meter
	Inputs    Inputs // complete only for Jinja
	Tracer    Tracer
	Secrets   *redact.Masker

	call redact.Call // the last one, whose memory the next one uses
}

// Variable returns one of Vars.
func (r *Request) Variable(name any) (any, bool) {
	v, ok := r.Vars.Lookup(name)
	if ok {
		r.Inputs.Particular()
	} else {
		r.Inputs.missed(name)
	}
	return v, ok
}

// Dir returns the folder in which relative names start, or "" if there is none.
func (r *Request) Dir() string {
	dir, _ := r.Vars.Get("tpldir").(string)
	return dir
}

// Load fetches a template by its name within the loader.
func (r *Request) Load(ctx context.Context, name string) (Source, error) {
	src, err := r.fetch(ctx, name)
	if err != nil {
		r.Inputs.Particular()
	} else {
		r.Inputs.loaded(name, src)
	}
	return src, err
}

func (r *Request) fetch(ctx context.Context, name string) (Source, error) {
	if r.Loader == nil {
		return Source{}, fs.ErrNotExist
	}
	src, err := r.Loader.Load(ctx, name)
	if err != nil {
		return Source{}, err
	}
	src.Name = cmp.Or(src.Name, name)
	return src, CheckSource(src)
}

// Has reports whether there is a Salt function with the given name.
func (r *Request) Has(name string) bool {
	r.Inputs.Particular()
	return r.Functions != nil && r.Functions.Has(name)
}

// Call runs a Salt function. If that renders in turn, it does so on this render's budget.
func (r *Request) Call(ctx context.Context, name string, args value.Args) (any, error) {
	return r.callOut(ctx, name, args, func(ctx context.Context) (any, error) {
		if r.Functions == nil {
			return nil, fmt.Errorf("%s: no Salt functions are available here", name)
		}
		return r.Functions.Call(ctx, name, args)
	})
}

func (r *Request) callOut(ctx context.Context, name string, args value.Args, run func(context.Context) (any, error)) (any, error) {
	r.Inputs.Particular()
	ctx, resume := r.Meter.lend(ctx)
	defer resume()
	var result any
	err := r.Meter.Timed(func() (err error) {
		result, err = run(ctx)
		return err
	})
	if err == nil {
		r.called(name, args, result)
	} else if !strings.Contains(err.Error(), name) {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return result, err
}

// Resolve returns the name that a template in dir means by name. Only names
// that start with "./" or "../" depend on dir.
func Resolve(dir, name string) string {
	if !IsRelative(name) {
		return name
	}
	return path.Join(dir, name)
}

// IsRelative reports whether a template's name starts with "./" or "../".
func IsRelative(name string) bool {
	return strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../")
}

// ByteOrderMark is what some editors put at the start of a UTF-8 file.
const ByteOrderMark = "\uFEFF"

// Clean returns a template's text without a byte order mark, and with "\n" for every line end.
func Clean(text string) string {
	text = strings.TrimPrefix(text, ByteOrderMark)
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
