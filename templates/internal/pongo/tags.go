package pongo

import (
	"cmp"
	"errors"

	"github.com/flosch/pongo2/v6"

	"goproxy/templates/internal/native"
)

// reserved starts the names that rewriting adds. A template's own names may not.
const reserved = "goproxy_"

const (
	tokensTag = reserved + "tokens" // hands over the tokens after it
	guardTag  = reserved + "guard"  // wraps a statement, given its cost and its levels of recursion
	endTag    = reserved + "end"
	textTag   = reserved + "text" // writes a text, given its number
	runName   = reserved + "run"
)

// RegisterTags adds our tags to pongo2's registry, which is process-wide and has no lock.
// Call it once, before anything in this process parses with pongo2.
func RegisterTags() error {
	return errors.Join(
		pongo2.RegisterTag(tokensTag, takeTokens),
		pongo2.RegisterTag(guardTag, parseGuard),
		pongo2.RegisterTag(textTag, parseGuard),
	)
}

// lexed carries tokens out of pongo2, whose lexer is private, as the error that ends the parse.
type lexed []*pongo2.Token

func (lexed) Error() string { return "this tag is internal to the pongo2 engine" }

func takeTokens(doc *pongo2.Parser, _ *pongo2.Token, _ *pongo2.Parser) (pongo2.INodeTag, *pongo2.Error) {
	var tokens lexed
	for ; doc.Remaining() > 0; doc.Consume() {
		tokens = append(tokens, doc.Current())
	}
	return nil, &pongo2.Error{OrigError: tokens}
}

// guard runs a statement, or writes a text, on the render's budget.
type guard struct {
	start        *pongo2.Token
	cost, levels int
	text         int
	body         *pongo2.NodeWrapper // nil for a text
}

func parseGuard(doc *pongo2.Parser, start *pongo2.Token, arguments *pongo2.Parser) (pongo2.INodeTag, *pongo2.Error) {
	number := func(i int) int {
		if t := arguments.Get(i); t != nil {
			return pongo2.AsValue(t.Val).Integer()
		}
		return 0
	}
	if start.Val == textTag {
		return &guard{start: start, cost: textCost, text: number(0)}, nil
	}
	body, _, err := doc.WrapUntilTag(endTag)
	return &guard{start: start, cost: number(0), levels: number(1), body: body}, err
}

// Execute implements [pongo2.INodeTag].
func (g *guard) Execute(ctx *pongo2.ExecutionContext, w pongo2.TemplateWriter) *pongo2.Error {
	r, ok := ctx.Public[runName].(handle)
	if !ok {
		return ctx.OrigError(lexed{}, g.start)
	}
	return r.run.execute(g, ctx, w)
}

// handle takes a run through pongo2's variables, without its methods.
type handle struct {
	run *run
}

func (r *run) execute(g *guard, ctx *pongo2.ExecutionContext, w pongo2.TemplateWriter) *pongo2.Error {
	f, outer := r.files[g.start.Filename], r.At
	crosses := g.body != nil && outer.Line > 0 && outer.File != f.shown
	if crosses { // by an include, a block or an imported macro
		r.Enter("reached")
	}
	r.At.File, r.At.Line, r.parsing = f.shown, g.start.Line, 0
	r.Step(g.cost + variableCost*len(ctx.Private))
	c, inherited := w.(*counted)
	if !inherited {
		c = &counted{run: r, out: w, copy: r.copyOf(w)}
		defer r.finish(c.copy)
	}
	r.texts.last, r.Showing = nil, false // a new statement starts
	if g.body == nil {
		c.write(f.texts[g.text])
		r.At = outer
		return nil
	}
	if g.levels == 0 { // the start of a file
		ctx.Autoescape = false
	}
	r.Descend(g.levels)
	if err := g.body.Execute(ctx, c); err != nil {
		// Each caller would wrap it as text, and lose the line.
		r.Must(r.explain(err))
	}
	r.Ascend(g.levels)
	if crosses {
		r.Leave()
	}
	r.At = outer
	return nil
}

// counted charges a render for what it writes. pongo2 ignores a writer's errors, so it panics.
type counted struct {
	run  *run
	out  pongo2.TemplateWriter
	copy *written // nil unless the render is traced
}

func (c *counted) Write(data []byte) (int, error) { return c.WriteString(string(data)) }

func (c *counted) WriteString(text string) (int, error) {
	c.run.tracePrint(c.copy, text)
	c.write(text)
	return len(text), nil
}

func (c *counted) write(text string) {
	c.run.Step(1)
	c.run.Allocate(2 * len(text)) // buffers grow by doubling
	native.Wrote(c.run.Run, text)
	_, err := c.out.WriteString(text)
	c.run.Must(cmp.Or(err, c.copy.add(text)))
}
