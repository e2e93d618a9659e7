package value

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The fast parser reads the simple YAML that templates mostly write: indented mappings
// and lists of one-line scalars and brackets, in ASCII, with comments. It leaves any
// other text, and every mistake, to the library, which takes about three times as long.
// A cache cannot replace it, since each device's pillar is a different text.

const (
	maxFastKey      = 1000 // the library looks only 1,024 characters ahead for a key's colon
	nodesPerBatch   = 64
	stopsInBrackets = ",[]{}?:"
)

// fastParser reads simple YAML. Its methods return nil where the text is not simple.
type fastParser struct {
	line, rest string // the current line without its end, and the lines after it
	at         mark   // of the next token; the column is -1 at the end of the text

	spare    []yaml.Node  // allocated together
	children []*yaml.Node // of the collections that are open
}

// parseFast returns the nodes that the library would, less comments and
// implicit tags, or nil if text is not simple.
func parseFast(text string) *yaml.Node {
	for i := range len(text) {
		if c := text[i]; c > '~' || c < ' ' && c != '\n' {
			return nil
		}
	}
	p := fastParser{rest: text, at: mark{line: -1}}
	if p.nextLine(); p.at.column < 0 {
		return nil
	}
	if root := p.block(0); p.at.column < 0 {
		return root
	}
	return nil
}

// nextLine moves to the first token of the next line that has one.
func (p *fastParser) nextLine() {
	for p.rest != "" {
		p.line, p.rest, _ = strings.Cut(p.rest, "\n")
		p.at = mark{line: p.at.line + 1}
		if p.skipSpaces() {
			return
		}
	}
	p.at.column = -1
}

// skipSpaces moves to the next token, and reports whether this line has one.
func (p *fastParser) skipSpaces() bool {
	for p.sees(' ') {
		p.at.column++
	}
	startsComment := p.sees('#') && (p.at.column == 0 || p.line[p.at.column-1] == ' ')
	return p.at.column < len(p.line) && !startsComment
}

func (p *fastParser) sees(c byte) bool {
	return p.at.column < len(p.line) && p.line[p.at.column] == c
}

// seesIndicator reports whether c comes next, and ends a word.
func (p *fastParser) seesIndicator(c byte) bool {
	return p.sees(c) && isBlankAt(p.line, p.at.column+1)
}

func (p *fastParser) node(kind yaml.Kind, at mark) *yaml.Node {
	if len(p.spare) == 0 {
		p.spare = make([]yaml.Node, min(nodesPerBatch, 4+len(p.rest)/4))
	}
	n := &p.spare[0]
	p.spare = p.spare[1:]
	n.Kind, n.Line, n.Column = kind, at.line+1, at.column+1
	return n
}

// block reads a list, a mapping, or a value that ends its line.
func (p *fastParser) block(depth int) *yaml.Node {
	if depth > MaxDepth {
		return nil
	}
	if p.seesIndicator('-') {
		return p.sequence(depth)
	}
	start := p.at
	first := p.inline(depth, "")
	if first != nil && first.Kind == yaml.ScalarNode && p.seesIndicator(':') {
		return p.mapping(start, first, depth)
	}
	return p.endLine(first)
}

// endLine returns n, if nothing follows it on its line.
func (p *fastParser) endLine(n *yaml.Node) *yaml.Node {
	if n == nil || p.skipSpaces() {
		return nil
	}
	p.nextLine()
	return n
}

func (p *fastParser) sequence(depth int) *yaml.Node {
	n, indent, first := p.node(yaml.SequenceNode, p.at), p.at.column, len(p.children)
	for p.at.column == indent && p.seesIndicator('-') {
		p.at.column++
		if !p.skipSpaces() {
			return nil
		}
		item := p.block(depth + 1)
		if item == nil {
			return nil
		}
		p.children = append(p.children, item)
	}
	return p.finish(n, indent, first)
}

// mapping reads on from the colon after its first key.
func (p *fastParser) mapping(start mark, key *yaml.Node, depth int) *yaml.Node {
	n, indent, first := p.node(yaml.MappingNode, start), start.column, len(p.children)
	for key != nil && p.seesIndicator(':') && p.at.column-indent <= maxFastKey {
		p.at.column++
		v := p.valueOfKey(indent, depth)
		if v == nil {
			return nil
		}
		if p.children = append(p.children, key, v); p.at.column != indent {
			return p.finish(n, indent, first)
		}
		key = p.scalar("")
	}
	return nil
}

func (p *fastParser) valueOfKey(indent, depth int) *yaml.Node {
	afterColon := p.at
	if p.skipSpaces() {
		return p.endLine(p.inline(depth+1, ""))
	}
	// A list may stand as far left as its key.
	if p.nextLine(); p.at.column > indent || p.at.column == indent && p.seesIndicator('-') {
		return p.block(depth + 1)
	}
	return p.node(yaml.ScalarNode, afterColon)
}

// finish gives a collection the children from first on. A line that is indented
// further would continue its last scalar, or be a mistake.
func (p *fastParser) finish(n *yaml.Node, indent, first int) *yaml.Node {
	if p.at.column > indent {
		return nil
	}
	return p.adopt(n, first)
}

func (p *fastParser) adopt(n *yaml.Node, first int) *yaml.Node {
	n.Content, p.children = slices.Clone(p.children[first:]), p.children[:first]
	return n
}

// inline reads a scalar, or brackets that close on their line.
func (p *fastParser) inline(depth int, stops string) *yaml.Node {
	switch {
	case depth > MaxDepth:
		return nil
	case p.sees('['):
		return p.brackets(yaml.SequenceNode, ']', depth)
	case p.sees('{'):
		return p.brackets(yaml.MappingNode, '}', depth)
	}
	return p.scalar(stops)
}

func (p *fastParser) brackets(kind yaml.Kind, closer byte, depth int) *yaml.Node {
	n, first := p.node(kind, p.at), len(p.children)
	n.Style = yaml.FlowStyle
	for p.at.column++; p.skipSpaces() && !p.sees(closer); p.at.column++ {
		if kind == yaml.MappingNode && !p.keyInBrackets() {
			return nil
		}
		item := p.inline(depth+1, stopsInBrackets)
		if item == nil || !p.skipSpaces() {
			return nil
		}
		if p.children = append(p.children, item); !p.sees(',') {
			break
		}
	}
	if !p.sees(closer) {
		return nil
	}
	p.at.column++
	return p.adopt(n, first)
}

// keyInBrackets adds a key to the children, and reports whether a value follows it.
func (p *fastParser) keyInBrackets() bool {
	start := p.at.column
	key := p.scalar(stopsInBrackets)
	if key == nil || !p.seesIndicator(':') || p.at.column-start > maxFastKey {
		return false
	}
	p.children = append(p.children, key)
	p.at.column++
	return p.skipSpaces()
}

// scalar reads a quoted text without escapes, or a plain one, which also ends at any of stops.
func (p *fastParser) scalar(stops string) *yaml.Node {
	n, text := p.node(yaml.ScalarNode, p.at), p.line[p.at.column:]
	switch {
	case text[0] == '\'' || text[0] == '"':
		inner, _, closed := strings.Cut(text[1:], text[:1])
		if !closed || strings.Contains(inner, `\`) {
			return nil
		}
		if n.Style = yaml.SingleQuotedStyle; text[0] == '"' {
			n.Style = yaml.DoubleQuotedStyle
		}
		text = inner
		p.at.column += len(`""`)
	case strings.IndexByte("-?:,[]{}#&*!|>%@`<.", text[0]) >= 0: // these may start something else
		return nil
	default:
		text = plainPrefix(text, stops)
	}
	p.at.column += len(text)
	n.Value = strings.Clone(text) // or one small value would keep all of the text alive
	return n
}

// plainPrefix returns the unquoted scalar that text starts with.
func plainPrefix(text, stops string) string {
	end := 1
	for ; end < len(text); end++ {
		c := text[end]
		if c == ':' && isBlankAt(text, end+1) || c == '#' && text[end-1] == ' ' || stops != "" && strings.IndexByte(stops, c) >= 0 {
			break
		}
	}
	return strings.TrimRight(text[:end], " ")
}
