package pongo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flosch/pongo2/v6"

	"goproxy/templates/internal/engine"
	"goproxy/value"
)

type tokens []*pongo2.Token

func (ts tokens) kind(i int) pongo2.TokenType {
	if i < 0 || i >= len(ts) {
		return pongo2.EOF
	}
	return ts[i].Typ
}

// is reports whether token i is the given symbol or word.
func (ts tokens) is(i int, text string) bool {
	kind := ts.kind(i)
	return kind != pongo2.EOF && kind != pongo2.TokenString && kind != pongo2.TokenHTML && ts[i].Val == text
}

// String returns the tokens as source text.
func (ts tokens) String() string {
	words := make([]string, len(ts))
	for i, t := range ts {
		if words[i] = t.Val; t.Typ == pongo2.TokenString {
			words[i] = quote(t.Val)
		}
	}
	return strings.Join(words, " ")
}

func quote(text string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`) + `"`
}

// insideTag returns the tokens between the delimiter at start and its partner.
func (ts tokens) insideTag(start int) tokens {
	line, closing := ts[start].Line, "%}"
	if ts.is(start, "{{") {
		closing = "}}"
	}
	end := start + 1
	for ; !ts.is(end, closing); end++ {
		switch kind := ts.kind(end); {
		case kind == pongo2.TokenHTML:
			panic(engine.FaultAt(line, "unexpected character %.1q in a tag", ts[end].Val))
		case kind == pongo2.EOF || ts.is(end, "{{") || ts.is(end, "{%") || ts.is(end, "}}") || ts.is(end, "%}"):
			panic(engine.FaultAt(line, "the tag is never closed with '%s'", closing))
		case kind == pongo2.TokenIdentifier && strings.HasPrefix(ts[end].Val, reserved):
			panic(engine.FaultAt(line, "names that start with '%s' are reserved", reserved))
		case end-start > maxTagTokens:
			panic(&engine.Fault{Line: line, Err: &value.LimitError{Limit: "number of tokens in a tag", Max: maxTagTokens}})
		}
	}
	if end == start+1 {
		panic(engine.FaultAt(line, "the tag is empty"))
	}
	return ts[start+1 : end]
}

// endOfComment returns the last token of the comment block whose first tag ends at start.
func (ts tokens) endOfComment(start int) int {
	for i := start; i < len(ts); i++ {
		if ts.is(i, "{%") && ts.is(i+1, "endcomment") && ts.is(i+2, "%}") {
			return i + 2
		}
	}
	panic(engine.FaultAt(ts[start].Line, "'comment' is never closed: 'endcomment' is missing"))
}

// closer returns the bracket that closes the one at start.
func (ts tokens) closer(start int) int {
	for i, depth := start, 0; i < len(ts); i++ {
		switch {
		case ts.is(i, "(") || ts.is(i, "["):
			depth++
		case ts.is(i, ")") || ts.is(i, "]"):
			if depth--; depth == 0 {
				return i
			}
		}
	}
	panic(engine.FaultAt(ts[start].Line, "'%s' is never closed", ts[start].Val))
}

// expression rewrites any run of tokens. It guards the operands of "+" and "in", and every filter.
func (w *rewriter) expression(ts tokens) string { return w.operands(ts, false) }

// operands is expression, which with all set guards every operand as one of "+".
func (w *rewriter) operands(ts tokens, all bool) string {
	var parts []string
	for i := 0; i < len(ts); {
		text, n := w.primary(ts[i:])
		if n == 0 {
			if ts.is(i, ")") || ts.is(i, "]") || ts.is(i, "|") {
				panic(engine.FaultAt(ts[i].Line, "unexpected '%s'", ts[i].Val))
			}
			parts, i = append(parts, ts[i:i+1].String()), i+1
			continue
		}
		text, more := w.filterChain(text, ts[i+n:])
		if n += more; all || ts.is(i-1, "+") || ts.is(i+n, "+") {
			text = fmt.Sprintf("%s(%d, %t, %t, %s)", operandName, len(ts)/2, !ts.is(i-1, "+"), !ts.is(i+n, "+"), text)
		} else if ts.is(i-1, "in") {
			text = searchName + "(" + text + ")"
		}
		parts, i = append(parts, text), i+n
	}
	return strings.Join(parts, " ")
}

// primary rewrites the literal, variable or bracket that ts starts with, and returns its number of tokens.
func (w *rewriter) primary(ts tokens) (text string, n int) {
	switch kind := ts.kind(0); {
	case kind == pongo2.TokenNumber && ts.is(1, ".") && ts.kind(2) == pongo2.TokenNumber:
		return ts[:3].String(), 3
	case kind == pongo2.TokenNumber || kind == pongo2.TokenString || ts.is(0, "true") || ts.is(0, "false"):
		return ts[:1].String(), 1
	case ts.is(0, "("):
		end := ts.closer(0)
		return "(" + w.expression(ts[1:end]) + ")", end + 1
	case kind != pongo2.TokenIdentifier:
		return "", 0
	}
	for text, n = w.saltCall(ts); ; {
		switch {
		case ts.is(n, ".") && (ts.kind(n+1) == pongo2.TokenIdentifier || ts.kind(n+1) == pongo2.TokenNumber):
			text, n = text+" "+ts[n:n+2].String(), n+2
		case ts.is(n, "(") || ts.is(n, "["):
			end := ts.closer(n)
			text, n = text+ts[n].Val+w.expression(ts[n+1:end])+ts[end].Val, end+1
		default:
			return text, n
		}
	}
}

// saltCall rewrites the call of a Salt function that ts starts with, or else takes one name.
func (w *rewriter) saltCall(ts tokens) (text string, n int) {
	var name string
	switch literal := ts.kind(2) == pongo2.TokenString; {
	case !ts.is(0, "salt"):
		return ts[0].Val, 1
	case ts.is(1, ".") && ts.is(3, ".") && ts.is(5, "("):
		name, n = ts[2].Val+"."+ts[4].Val, 5
	case ts.is(1, "[") && literal && ts.is(3, "]") && ts.is(4, "("):
		name, n = ts[2].Val, 4
	case ts.is(1, "(") && literal && (ts.is(3, ",") || ts.is(3, ")")):
		name = ts[2].Val
	default:
		return ts[0].Val, 1
	}
	w.facts.Functions = append(w.facts.Functions, engine.Use{Position: engine.Position{Line: ts[0].Line}, Name: name})
	if n == 0 {
		return ts[0].Val, 1
	}
	end := ts.closer(n)
	return "salt(" + quote(name) + ", " + w.expression(ts[n+1:end]) + ")", end + 1
}

// filterChain applies the filters that ts starts with to operand, and returns their number of tokens.
func (w *rewriter) filterChain(operand string, ts tokens) (text string, n int) {
	for ts.is(n, "|") && ts.kind(n+1) == pongo2.TokenIdentifier {
		name := ts[n+1]
		if !pongo2.FilterExists(name.Val) {
			w.facts.UnknownFilters = append(w.facts.UnknownFilters, engine.Use{Position: engine.Position{Line: name.Line}, Name: name.Val})
		}
		operand = filterName + "(" + operand + ", " + quote(name.Val)
		if n += 2; ts.is(n, ":") {
			param, length := w.primary(ts[n+1:])
			if length == 0 {
				panic(engine.FaultAt(name.Line, "the filter '%s' needs a name or a literal after ':'", name.Val))
			}
			operand, n = operand+", "+param, n+1+length
		}
		operand += ")"
	}
	return operand, n
}

// filters is filterChain for tokens that may hold nothing else.
func (w *rewriter) filters(operand string, name *pongo2.Token, args tokens) string {
	chain := append(tokens{{Typ: pongo2.TokenSymbol, Val: "|"}}, args...)
	text, n := w.filterChain(operand, chain)
	if n < len(chain) {
		panic(engine.FaultAt(name.Line, "expected the names of filters"))
	}
	return text
}

// recursive guards an expression that runs outside any guard tag, and may call a macro.
func (w *rewriter) recursive(ts tokens) string {
	return fmt.Sprintf("%s(%s(%d), %s)", leaveName, enterName, levelsOf(ts), w.expression(ts))
}

// signature rewrites the head of a macro, whose defaults are evaluated at each call.
func (w *rewriter) signature(ts tokens) string {
	var parts []string
	for i := 0; i < len(ts); i++ {
		if parts = append(parts, ts[i:i+1].String()); !ts.is(i, "=") {
			continue
		}
		end := i + 1
		for ; end < len(ts) && !ts.is(end, ",") && !ts.is(end, ")"); end++ {
			if ts.is(end, "(") || ts.is(end, "[") {
				end = ts.closer(end)
			}
		}
		parts, i = append(parts, w.recursive(ts[i+1:end])), end-1
	}
	return strings.Join(parts, " ")
}

// cycle rewrites the values of a cycle. Those of a named one must not be cycles themselves.
func (w *rewriter) cycle(ts tokens) string {
	if len(ts) == 1 { // it may name a cycle, which goes on
		return w.expression(ts)
	}
	for i := range ts {
		if ts.is(i, "as") {
			return w.operands(ts[:i], true) + " " + ts[i:].String()
		}
	}
	return w.choices(ts)
}

// choices rewrites the values of which a tag prints one.
func (w *rewriter) choices(ts tokens) string {
	if slices.ContainsFunc(ts, isOperator) {
		return w.expression(ts)
	}
	var parts []string
	for i := 0; i < len(ts); {
		text, n := w.primary(ts[i:])
		if n == 0 {
			return w.expression(ts)
		}
		text, more := w.filterChain(text, ts[i+n:])
		parts, i = append(parts, noteName+"("+text+")"), i+n+more
	}
	return strings.Join(parts, " ")
}

func isOperator(t *pongo2.Token) bool {
	return t.Typ == pongo2.TokenKeyword || t.Typ == pongo2.TokenSymbol && strings.Trim(t.Val, ".|:()[],") != ""
}
