package check

import (
	"iter"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/value"
)

// node is a key, a list item or a lone value in the outline of a YAML template.
//
// With all of its branches in it, a template is no valid YAML: keys repeat, and
// tags stand anywhere. But its indentation still shows what is under what.
type node struct {
	line, column int
	key, value   string // as written, but a key is unquoted
	isItem       bool
	parent       *node
	children     []*node
}

// Marks that stand for a template's tags.
const (
	computed  = "\x00" // an expression
	statement = "\x01"
)

var (
	tagPattern = lazy.Regexp(`(?s)\{%.*?%\}|\{#.*?#\}|\{\{.*?\}\}`)
	// What stands in these blocks is not output where and as it is written.
	blockStart = lazy.Regexp(`^\{%[-+]?\s*(set\s+\w+\s*(\||[-+]?%\})|(load_\w+|raw|filter|call|comment)\b)`)
	blockEnd   = lazy.Regexp(`^\{%[-+]?\s*end(set|load|raw|filter|call|comment)\b`)
	keyPattern = lazy.Regexp(`^("[^"]*"|'[^']*'|[^'"\[{#][^#]*?)\s*:(?:\s+|$)`)
	trailing   = lazy.Regexp(`(^|\s+)#.*|\s+$`)
	anchor     = lazy.Regexp(`^&\S+\s*`)
)

// withoutTags replaces a template's tags with marks, and keeps its line numbers.
func withoutTags(text string) string {
	var out strings.Builder
	done, hidden := 0, 0
	skip := func(part string) { out.WriteString(strings.Repeat("\n", strings.Count(part, "\n"))) }
	for _, span := range tagPattern().FindAllStringIndex(text, -1) {
		before, tag := text[done:span[0]], text[span[0]:span[1]]
		done = span[1]
		switch {
		case hidden > 0:
			skip(before)
		case tag[1] == '{':
			out.WriteString(before + computed)
		default:
			out.WriteString(before + statement)
		}
		skip(tag)
		if blockStart().MatchString(tag) {
			hidden++
		} else if blockEnd().MatchString(tag) {
			hidden = max(0, hidden-1)
		}
	}
	return out.String() + text[done:]
}

// outline returns the root of a text's outline.
func outline(text string) *node {
	root := &node{column: -1}
	last, number := root, 0
	for line := range strings.Lines(text) {
		number++
		rest := strings.TrimLeft(line, " "+statement)
		column := strings.Count(line[:len(line)-len(rest)], " ")
		rest = strings.ReplaceAll(strings.TrimRight(rest, " \t\n"+statement), statement, computed)
		// YAML's explicit form has "? KEY" on one line and ": VALUE" on the next.
		if key, ok := strings.CutPrefix(rest, "? "); ok {
			rest = key + ":"
		} else if strings.HasPrefix(rest, ": ") {
			indented := strings.TrimLeft(rest[1:], " ")
			column, rest = column+len(rest)-len(indented), indented
		}
		continues := last.value != "" && column > last.column
		if rest == "" || rest == computed || rest[0] == '#' || rest == "---" || continues {
			continue
		}
		last = last.addLine(number, column, rest)
	}
	return root
}

// addLine adds the nodes of the line that follows n's, and returns the last of them.
func (n *node) addLine(line, column int, text string) *node {
	isItem := func() bool { return text == "-" || strings.HasPrefix(text, "- ") }
	// A key's list may stand right under it, without further indentation.
	for n.column > column || n.column == column && (n.isItem || !isItem()) {
		n = n.parent
	}
	add := func(child node) {
		child.line, child.column, child.parent = line, column, n
		n.children = append(n.children, &child)
		n = &child
	}
	for depth := 0; isItem() && depth < value.MaxDepth; depth++ {
		add(node{isItem: true})
		rest := strings.TrimLeft(text[1:], " ")
		column, text = column+len(text)-len(rest), rest
	}
	if key := keyPattern().FindStringSubmatch(text); key != nil {
		add(node{key: strings.Trim(key[1], `"'`)})
		text = text[len(key[0]):]
	} else if n.line != line {
		add(node{})
	}
	n.value = anchor().ReplaceAllString(trailing().ReplaceAllString(text, ""), "")
	return n
}

// walk visits all that is under n.
func (n *node) walk(visit func(*node)) {
	for _, child := range n.children {
		visit(child)
		child.walk(visit)
	}
}

// settings yields the keys in n's list, as a state's arguments are written.
func (n *node) settings() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for _, item := range n.children {
			for _, child := range item.children {
				if item.isItem && child.key != "" && !yield(child) {
					return
				}
			}
		}
	}
}

// setting returns the first of n's settings that has a key, or nil.
func (n *node) setting(key string) *node {
	for child := range n.settings() {
		if child.key == key {
			return child
		}
	}
	return nil
}

// text returns n's value if that is text which is spelt out. n may be nil.
func (n *node) text() string {
	text, _ := n.data().(string)
	return text
}

func (n *node) data() any {
	if n == nil || strings.Contains(n.value, computed) {
		return nil
	}
	data, _ := value.ParseYAML(n.value) // if it is broken, a render says so
	return data
}

// texts yields the line and the text of n's value or of each item in its list,
// as far as they are spelt out.
func (n *node) texts() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for _, holder := range append([]*node{n}, n.children...) {
			for _, item := range value.OneOrMany(holder.data()) {
				if text, _ := item.(string); text != "" && (holder == n || holder.isItem) && !yield(holder.line, text) {
					return
				}
			}
		}
	}
}
