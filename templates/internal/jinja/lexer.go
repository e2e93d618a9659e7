package jinja

import (
	"cmp"
	"slices"
	"strings"

	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	textToken
	printStart
	printEnd
	tagStart
	tagEnd
	nameToken
	stringToken // with its quotes and escapes
	integerToken
	floatToken
	symbolToken
)

type token struct {
	text string
	line int32
	kind tokenKind
}

// opener is a way to leave plain text.
type opener struct {
	marker string
	kind   openerKind
	next   int // where the marker occurs next; len(source) if nowhere, and stale if before the lexer
}

type openerKind int

const (
	openPrint openerKind = iota
	openLineStatement
	openLineComment
	openComment
	openTag
)

// lexer splits a template into tokens, and applies whitespace control to its text.
type lexer struct {
	Options
	source  string
	pos     int
	line    int
	openers []opener
	tokens  []token
}

// lex returns the tokens of a source whose lines end in "\n". It panics with a [*engine.Fault].
func lex(source string, firstLine int, options Options) []token {
	if !options.KeepTrailingNewline {
		source = strings.TrimSuffix(source, "\n")
	}
	l := lexer{Options: options, source: source, line: firstLine}
	for kind, marker := range [...]string{
		openPrint: l.VariableStart, openTag: l.BlockStart, openComment: l.CommentStart,
		openLineStatement: l.LineStatementPrefix, openLineComment: l.LineCommentPrefix,
	} {
		if marker != "" {
			l.openers = append(l.openers, opener{marker: marker, kind: openerKind(kind), next: -1})
		}
	}
	// Where two markers start at one place, the longer is meant.
	slices.SortStableFunc(l.openers, func(a, b opener) int { return cmp.Compare(len(b.marker), len(a.marker)) })
	for l.pos < len(l.source) {
		l.lexTextAndTag()
	}
	l.emit(endOfFile, 0)
	return l.tokens
}

func (l *lexer) rest() string { return l.source[l.pos:] }

func (l *lexer) skip(n int) {
	l.line += strings.Count(l.source[l.pos:l.pos+n], "\n")
	l.pos += n
}

func (l *lexer) skipSpace() { l.skip(leadingSpace(l.rest())) }

// emit makes a token of the next n bytes.
func (l *lexer) emit(kind tokenKind, n int) {
	if len(l.tokens) == engine.MaxTokens {
		panic(&engine.Fault{Line: l.line, Err: &value.LimitError{Limit: "number of tokens in a template", Max: engine.MaxTokens}})
	}
	l.tokens = append(l.tokens, token{kind: kind, text: l.rest()[:n], line: int32(l.line)})
	l.skip(n)
}

func (l *lexer) lexTextAndTag() {
	open, start := l.nextOpener()
	if open == nil {
		l.emit(textToken, len(l.rest()))
		return
	}
	inside := open.next + len(open.marker)
	sign := signAt(l.source[inside:])
	l.lexText(start, sign, open.kind != openPrint)
	l.skip(inside + len(sign) - l.pos)
	switch open.kind {
	case openPrint:
		l.lexCode(printStart, printEnd, l.VariableEnd)
	case openLineStatement:
		l.lexCode(tagStart, tagEnd, "")
	case openLineComment:
		comment, _, _ := strings.Cut(l.rest(), "\n")
		l.skip(len(comment))
	case openComment:
		l.skipComment()
	case openTag:
		if !l.lexRaw() {
			l.lexCode(tagStart, tagEnd, l.BlockEnd)
		}
	}
}

// nextOpener finds the first opener from here on, and where the text before it ends.
func (l *lexer) nextOpener() (first *opener, start int) {
	start = len(l.source)
	for i := range l.openers {
		if at := l.locate(&l.openers[i]); at < start {
			first, start = &l.openers[i], at
		}
	}
	return first, start
}

// locate returns where an opener next applies, counting the blanks that a line prefix takes with it.
func (l *lexer) locate(o *opener) int {
	if o.next < l.pos {
		o.next = l.index(o.marker, l.pos)
	}
	for o.next < len(l.source) {
		if o.kind != openLineStatement && o.kind != openLineComment {
			return o.next
		}
		start := l.pos + len(strings.TrimRight(l.source[l.pos:o.next], " \t\v"))
		if o.kind == openLineComment || l.startsLine(start) {
			return start
		}
		o.next = l.index(o.marker, o.next+1)
	}
	return len(l.source)
}

// index returns the first place of marker at or after from, or the end of the source.
func (l *lexer) index(marker string, from int) int {
	if i := strings.Index(l.source[from:], marker); i >= 0 {
		return from + i
	}
	return len(l.source)
}

func (l *lexer) startsLine(pos int) bool { return pos == 0 || l.source[pos-1] == '\n' }

// lexText emits the text up to end, less the whitespace that the tag after it takes away.
func (l *lexer) lexText(end int, sign string, statement bool) {
	text := l.source[l.pos:end]
	switch {
	case sign == "-":
		text = strings.TrimRightFunc(text, python.IsSpace)
	case sign == "" && statement && l.LStripBlocks:
		indent := strings.LastIndexByte(text, '\n') + 1
		if l.startsLine(l.pos+indent) && indent+leadingSpace(text[indent:]) == len(text) {
			text = text[:indent]
		}
	}
	if text != "" {
		l.emit(textToken, len(text))
	}
	l.skip(end - l.pos)
}

// closeTag skips a closing delimiter if one is next, with the whitespace that it takes away.
func (l *lexer) closeTag(delimiter string, statement bool) bool {
	sign := signAt(l.rest())
	if !strings.HasPrefix(l.rest()[len(sign):], delimiter) || sign == "+" && !statement {
		if sign = ""; !strings.HasPrefix(l.rest(), delimiter) {
			return false
		}
	}
	l.skip(len(sign) + len(delimiter))
	switch {
	case sign == "-":
		l.skipSpace()
	case sign == "" && statement && l.TrimBlocks && strings.HasPrefix(l.rest(), "\n"):
		l.skip(1)
	}
	return true
}

// closeLine skips the end of a line statement if that is next, with any blank lines after it.
func (l *lexer) closeLine() bool {
	n := leadingSpace(l.rest())
	if n < len(l.rest()) {
		if n = strings.LastIndexByte(l.rest()[:n], '\n') + 1; n == 0 {
			return false
		}
	}
	l.skip(n)
	return true
}

func (l *lexer) skipComment() {
	end := l.index(l.CommentEnd, l.pos)
	if end == len(l.source) {
		failAt(l.line, "the comment is never closed with '%s'", l.CommentEnd)
	}
	if end > l.pos && signAt(l.source[end-1:]) != "" {
		end--
	}
	l.skip(end - l.pos)
	l.closeTag(l.CommentEnd, true)
}

// lexRaw emits the content of a raw block, if the tag just opened starts one.
func (l *lexer) lexRaw() bool {
	line := l.line
	end, ok := l.bareTag(l.pos, "raw")
	if !ok {
		return false
	}
	l.skip(end - l.pos)
	if signAt(l.rest()) == "-" {
		l.closeTag(l.BlockEnd, true)
	} else { // trim_blocks does not apply here
		l.skip(len(signAt(l.rest())) + len(l.BlockEnd))
	}
	for start := l.index(l.BlockStart, l.pos); start < len(l.source); start = l.index(l.BlockStart, start+1) {
		inside := start + len(l.BlockStart)
		sign := signAt(l.source[inside:])
		if end, ok := l.bareTag(inside+len(sign), "endraw"); ok {
			l.lexText(start, sign, true)
			l.skip(end - l.pos)
			return l.closeTag(l.BlockEnd, true)
		}
	}
	panic(engine.FaultAt(line, "'raw' is never closed: 'endraw' is missing"))
}

// bareTag reports whether the tag whose inside starts at pos holds only word, and where its closing starts.
func (l *lexer) bareTag(pos int, word string) (end int, ok bool) {
	rest, ok := strings.CutPrefix(strings.TrimLeftFunc(l.source[pos:], python.IsSpace), word)
	if !ok {
		return 0, false
	}
	rest = strings.TrimLeftFunc(rest, python.IsSpace)
	return len(l.source) - len(rest), strings.HasPrefix(rest[len(signAt(rest)):], l.BlockEnd)
}

// lexCode emits the tokens of one tag. An empty delimiter stands for the end of the line.
func (l *lexer) lexCode(start, end tokenKind, delimiter string) {
	opened := l.line
	l.emit(start, 0)
	var brackets []byte // the closing brackets that are owed
	for {
		line := l.line
		if len(brackets) == 0 && (delimiter == "" && l.closeLine() || delimiter != "" && l.closeTag(delimiter, end == tagEnd)) {
			l.tokens = append(l.tokens, token{kind: end, line: int32(line)})
			return
		}
		if l.pos == len(l.source) {
			failAt(opened, "the tag is never closed with '%s'", cmp.Or(delimiter, string(brackets)))
		}
		if l.skipBlanks(delimiter == "" && len(brackets) == 0) {
			continue
		}
		kind, n := l.scanToken()
		if kind == symbolToken {
			brackets = l.balance(brackets, l.rest()[0])
		}
		l.emit(kind, n)
	}
}

// skipBlanks skips whitespace, and the line comment that may end a line statement.
func (l *lexer) skipBlanks(lineStatement bool) bool {
	start := l.pos
	l.skipSpace()
	if lineStatement && l.LineCommentPrefix != "" && strings.HasPrefix(l.rest(), l.LineCommentPrefix) {
		l.skip(l.index("\n", l.pos) - l.pos)
	}
	return l.pos > start
}

func (l *lexer) balance(owed []byte, symbol byte) []byte {
	const opening, closing = "([{", ")]}"
	if i := strings.IndexByte(opening, symbol); i >= 0 {
		return append(owed, closing[i])
	}
	switch last := len(owed) - 1; {
	case strings.IndexByte(closing, symbol) < 0:
		return owed
	case last < 0:
		panic(engine.FaultAt(l.line, "unexpected '%c'", symbol))
	case owed[last] != symbol:
		panic(engine.FaultAt(l.line, "expected '%c', found '%c'", owed[last], symbol))
	default:
		return owed[:last]
	}
}

// signAt returns the whitespace control sign that text starts with, if any.
func signAt(text string) string {
	sign, _ := value.CutSign(text)
	return sign
}

func leadingSpace(text string) int {
	return len(text) - len(strings.TrimLeftFunc(text, python.IsSpace))
}
