package pongo

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flosch/pongo2/v6"

	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/native"
	"goproxy/value"
)

const (
	// maxTokens is how many words and symbols a template may have, and maxTagTokens one tag.
	maxTokens    = 100_000
	maxTagTokens = 500
	// tokensPerLevel is how many tokens of a tag may take as much stack as one recursion.
	tokensPerLevel = 25

	blanks = " \n\r\t"
)

// program is a rewritten template, with the same lines. It is immutable, and does not know its file's name.
type program struct {
	source string
	texts  []string // what stood between the tags
	facts  engine.Inspection
}

func compile(text string) (_ *program, err error) {
	defer engine.RecoverFault(&err)
	if err := native.CheckSource(text, strings.Count(text, "{{")+strings.Count(text, "{%")); err != nil {
		return nil, err
	}
	w := rewriter{line: 1}
	w.document(lex(engine.Clean(text)))
	w.source = w.out.String()
	// A trial, without the statements that read other files, finds the syntax errors.
	if _, err := pongo2.NewSet("trial", engine.NoFiles{}).FromString(w.trial.String()); err != nil {
		return nil, syntaxFault(err)
	}
	return &w.program, nil
}

func lex(text string) tokens {
	if before, _, found := strings.Cut(text, "\x01"); found { // pongo2 takes it for the end of the file
		panic(engine.FaultAt(1+strings.Count(before, "\n"), "pongo2 cannot read the control character U+0001"))
	}
	_, err := pongo2.NewSet("lexer", engine.NoFiles{}).FromString("{%" + tokensTag + "%}" + text)
	if failure, ok := errors.AsType[*pongo2.Error](err); ok {
		if all, ok := errors.AsType[lexed](failure.OrigError); ok {
			if len(all) > maxTokens {
				panic(&value.LimitError{Limit: "number of tokens in a template", Max: maxTokens})
			}
			return tokens(all)
		}
	}
	if text == "" {
		return nil
	}
	panic(syntaxFault(err))
}

func syntaxFault(err error) *engine.Fault {
	if failure, ok := errors.AsType[*pongo2.Error](err); ok {
		return &engine.Fault{Line: failure.Line, Err: failure.OrigError}
	}
	return &engine.Fault{Err: err}
}

// rewriter writes a template anew, with its guards.
type rewriter struct {
	program
	out, trial strings.Builder
	line       int
	open       []block
}

// block is a tag that has not ended.
type block struct {
	name    *pongo2.Token
	closing string // what is written for its end
}

func (w *rewriter) write(parts ...string) {
	for _, part := range parts {
		w.out.WriteString(part)
		w.trial.WriteString(part)
	}
}

// moveTo makes what is written next stand on the given line.
func (w *rewriter) moveTo(line int) {
	if line > w.line {
		w.write(tag("comment"), strings.Repeat("\n", line-w.line), tag("endcomment"))
		w.line = line
	}
}

func tag(words ...any) string {
	return "{% " + strings.TrimSuffix(fmt.Sprintln(words...), "\n") + " %}"
}

func (w *rewriter) document(all tokens) {
	w.write(tag(guardTag, 0, 0), tag(endTag))
	for i := 0; i < len(all); i++ {
		t := all[i]
		w.moveTo(t.Line)
		if t.Typ == pongo2.TokenHTML {
			w.text(all, i)
			continue
		}
		inside := all.insideTag(i)
		switch i += len(inside) + 1; {
		case t.Val == "{{":
			w.write(guardOf(inside), "{{ ", showName, "(", w.expression(inside), ") }}", tag(endTag))
		case inside.is(0, "comment"):
			i = all.endOfComment(i)
		default:
			w.statement(inside[0], inside[1:])
		}
	}
	if len(w.open) > 0 {
		name := w.open[len(w.open)-1].name
		panic(engine.FaultAt(name.Line, "'%s' is never closed: 'end%[1]s' is missing", name.Val))
	}
}

func (w *rewriter) text(all tokens, i int) {
	text := all[i].Val
	if i > 0 && all[i-1].TrimWhitespaces {
		text = strings.TrimLeft(text, blanks)
	}
	if i+1 < len(all) && all[i+1].TrimWhitespaces {
		text = strings.TrimRight(text, blanks)
	}
	w.write(tag(textTag, len(w.texts)))
	w.texts = append(w.texts, text)
}

func levelsOf(ts tokens) int { return 1 + len(ts)/tokensPerLevel }

func guardOf(ts tokens) string { return tag(guardTag, tokenCost*(len(ts)+4), levelsOf(ts)) }

func (w *rewriter) statement(name *pongo2.Token, args tokens) {
	switch name.Val {
	case "extends", "import":
		w.noteFile(name, args)
		w.out.WriteString(tag(name.Val, args))
	case "include":
		w.include(name, args)
	case "else", "empty":
		w.write(tag(name.Val, args))
	case "elif":
		w.write(tag(name.Val, w.recursive(args)))
	case "firstof":
		w.write(guardOf(args), tag(name.Val, w.choices(args)), tag(endTag))
	case "set", "widthratio", "now", "lorem", "templatetag":
		w.write(guardOf(args), tag(name.Val, w.expression(args)), tag(endTag))
	case "cycle":
		w.write(guardOf(args), tag(name.Val, w.cycle(args)), tag(endTag))
	case "if", "ifequal", "ifnotequal", "ifchanged", "with", "block", "autoescape", "spaceless":
		w.begin(name, args, tag(name.Val, w.expression(args)), tag("end"+name.Val))
	case "for":
		w.loop(name, args)
	case "macro":
		w.begin(name, args, tag("macro", w.signature(args))+guardOf(nil), tag(endTag)+tag("endmacro"))
	case "filter": // as a macro, so that its filters are guarded like any others
		const content = reserved + "content"
		filtered := w.filters(content+"()", name, args)
		w.begin(name, args, tag("macro", content+"()"), tag("endmacro")+"{{ "+noteName+"("+filtered+")|safe }}")
	case "ssi":
		panic(engine.FaultAt(name.Line, "'ssi' reads any file, so it is not allowed: use 'include'"))
	default:
		w.end(name, args)
	}
}

func (w *rewriter) begin(name *pongo2.Token, args tokens, opening, closing string) {
	if w.open = append(w.open, block{name: name, closing: closing}); len(w.open) > engine.MaxNesting {
		panic(&engine.Fault{Line: name.Line, Err: engine.NestingError()})
	}
	w.write(guardOf(args), opening)
}

func (w *rewriter) end(name *pongo2.Token, args tokens) {
	last := len(w.open) - 1
	if last < 0 || name.Val != "end"+w.open[last].name.Val || len(args) > 0 && name.Val != "endblock" {
		panic(engine.FaultAt(name.Line, "unexpected tag '%s'", strings.TrimSpace(name.Val+" "+args.String())))
	}
	w.write(w.open[last].closing, tag(endTag))
	w.open = w.open[:last]
}

// include puts a literal name in brackets, so that the file is read when the tag runs, not when it is parsed.
func (w *rewriter) include(name *pongo2.Token, args tokens) {
	w.noteFile(name, args)
	file := w.expression(args)
	if args.kind(0) == pongo2.TokenString && !args.is(1, "|") {
		file = "(" + args[:1].String() + ") " + w.expression(args[1:])
	}
	w.write(guardOf(args), tag("include", file), tag(endTag))
}

func (w *rewriter) noteFile(name *pongo2.Token, args tokens) {
	if args.kind(0) == pongo2.TokenString && !args.is(1, "|") && !args.is(1, "+") {
		w.facts.Files = append(w.facts.Files, engine.FileUse{
			Position: engine.Position{Line: name.Line}, Statement: name.Val, Names: []string{args[0].Val}, IgnoreMissing: args.is(1, "if_exists"),
		})
	}
}

func (w *rewriter) loop(name *pongo2.Token, args tokens) {
	const pair = reserved + "pair"
	in := slices.IndexFunc(args, func(t *pongo2.Token) bool { return t.Typ == pongo2.TokenKeyword })
	if !args.is(in, "in") || in != 1 && (in != 3 || !args.is(1, ",")) || len(args) == in+1 {
		panic(engine.FaultAt(name.Line, "expected 'for NAME in LIST' or 'for KEY, VALUE in MAP'"))
	}
	items := args[in+1:]
	flag := func(word string) bool {
		found := len(items) > 1 && items.is(len(items)-1, word) && !items.is(len(items)-2, ".")
		if found {
			items = items[:len(items)-1]
		}
		return found
	}
	sorted, reversed := flag("sorted"), flag("reversed")
	opening := tag("for", pair, "in", fmt.Sprintf("%s(%s, %t, %t)", itemsName, w.expression(items), reversed, sorted)) + guardOf(nil)
	for i := 0; i < in; i += 2 {
		opening += tag("set", args[i:i+1], "=", fmt.Sprintf("%s.%d", pair, i/2))
	}
	w.begin(name, args, opening+tag(endTag), tag("endfor"))
}
