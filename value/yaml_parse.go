package value

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parseNodes returns the root of the only document, or nil if there is none.
func parseNodes(text string) (*yaml.Node, error) {
	if root := parseFast(text); root != nil {
		return root, nil
	}
	root, f := decodeOne(text)
	if f != nil && f.mayBeDialect(text) {
		text = disguise(text)
		if root, f = decodeOne(text); root != nil {
			reveal(root)
		}
	}
	if f != nil {
		return nil, f.explain(text)
	}
	return root, nil
}

func decodeOne(text string) (*yaml.Node, *failure) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var first, second yaml.Node
	err := decoder.Decode(&first)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err == nil {
		if err = decoder.Decode(&second); err == nil {
			return nil, &failure{problem: secondDocument, at: mark{line: second.Line - 1}}
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, failureOf(decoder, err)
	}
	return first.Content[0], nil
}

// The library refuses three things that Salt's parser accepts: a '?' within an
// unquoted text in brackets, as in [salt://a?saltenv=b]; JSON's escape \/; and
// the directive %YAML 1.2. A text that fails on one of them is parsed again in
// disguise. The stand-ins are code points that Unicode keeps for internal use.
const (
	questionStandIn  = "\ufdd0"
	backslashStandIn = "\ufdd1"
)

// mayBeDialect reports whether a disguise could cure the failure, and be undone.
func (f *failure) mayBeDialect(text string) bool {
	_, r := f.at.in(text)
	inBrackets := strings.HasPrefix(f.problem, "did not find expected ','")
	if (r != '?' || !inBrackets) && r != '\\' && r != '%' {
		return false
	}
	lower := strings.ToLower(text)
	return !strings.ContainsAny(text, questionStandIn+backslashStandIn) && !strings.Contains(lower, `\ufdd`) && !strings.Contains(lower, `\u0000fdd`)
}

func disguise(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	// A '?' can mark a key only where a token starts: after nothing but spaces and indicators.
	tokenStart := true
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch rest := text[i:]; {
		case c == '?' && !tokenStart:
			out.WriteString(questionStandIn)
		case strings.HasPrefix(rest, `\/`):
			out.WriteString(backslashStandIn + "/")
			i++
		case strings.HasPrefix(rest, `\\`):
			out.WriteString(`\\`)
			i++
		case strings.HasPrefix(rest, "%YAML 1.2") && (i == 0 || text[i-1] == '\n'):
			out.WriteString("%YAML 1.1")
			i += len("%YAML 1.1") - 1
		default:
			out.WriteByte(c)
		}
		switch c {
		case ' ', '\t':
		case '\n', '\r', '[', '{', ',':
			tokenStart = true
		case ':':
			tokenStart = isBlankAt(text, i+1)
		case '-', '?':
			tokenStart = tokenStart && isBlankAt(text, i+1)
		default:
			tokenStart = false
		}
	}
	return out.String()
}

func reveal(n *yaml.Node) {
	backslash := `\`
	if n.Style&yaml.DoubleQuotedStyle != 0 {
		backslash = ""
	}
	n.Value = strings.ReplaceAll(strings.ReplaceAll(n.Value, questionStandIn, "?"), backslashStandIn, backslash)
	for _, child := range n.Content {
		reveal(child)
	}
}

// unfolding counts nodes with aliases unfolded, to refuse a text past the limits before values are built beside them.
type unfolding struct {
	nodes int
	sizes map[*yaml.Node]int // of the anchored nodes
}

func (u *unfolding) count(n *yaml.Node, depth int) {
	if depth > MaxDepth {
		panic(limitError(n.Line, tooDeep()))
	}
	before := u.nodes
	if u.nodes += max(1, u.sizes[n.Alias]); u.nodes > MaxNodes {
		panic(limitError(n.Line, tooManyNodes()))
	}
	for _, child := range n.Content {
		u.count(child, depth+1)
	}
	if n.Anchor != "" {
		u.sizes[n] = u.nodes - before
	}
}
