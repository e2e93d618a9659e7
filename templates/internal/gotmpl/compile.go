package gotmpl

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"

	"goproxy/internal/lazy"
	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/native"
	"goproxy/value"
)

// The functions that compiling adds calls to. A template cannot call them, as its parser does not know them.
const (
	stepName  = "guard_step"
	enterName = "guard_enter"
	leaveName = "guard_leave"
	showName  = "guard_show"
	rangeName = "guard_range"

	mainName = "main"
)

const (
	actionCost = 60 // steps for an action, with the calls that guard it
	wordCost   = 15 // steps for each of its words
	// levelsPerRecursion is how many nested blocks or brackets weigh as much as one recursion.
	levelsPerRecursion = 8
)

// program is a compiled template. It is immutable, and does not know its file's name.
type program struct {
	trees map[string]*parse.Tree
	facts engine.Inspection
	lines []string // the strings in it that have a line break
	depth int      // of its blocks and brackets
}

var syntaxError = lazy.Regexp(`(?s)^template: ` + mainName + `:(\d+): (.*)`)

func compile(text string) (*program, error) {
	if err := native.CheckSource(text, strings.Count(text, "{{")); err != nil {
		return nil, err
	}
	text = engine.Clean(text)
	declared := template.FuncMap{"salt": strings.Clone, "kw": strings.Clone, "include": strings.Clone} // only the names matter
	t, err := template.New(mainName).Funcs(declared).Parse(text)
	if err != nil {
		if match := syntaxError().FindStringSubmatch(err.Error()); match != nil {
			line, _ := strconv.Atoi(match[1])
			return nil, &engine.Fault{Line: line, Err: errors.New(match[2])}
		}
		return nil, err
	}
	g := guard{program: &program{trees: map[string]*parse.Tree{}}}
	for _, defined := range t.Templates() {
		g.list(defined.Root, 1)
		g.trees[defined.Name()] = defined.Tree
	}
	slices.SortStableFunc(g.facts.Functions, func(a, b engine.Use) int { return cmp.Compare(a.Line, b.Line) })
	slices.SortStableFunc(g.facts.Files, func(a, b engine.FileUse) int { return cmp.Compare(a.Line, b.Line) })
	return g.program, g.fault
}

// guard adds to a syntax tree the calls that hold it to the limits.
type guard struct {
	*program
	fault error
}

func (g *guard) list(list *parse.ListNode, depth int) {
	if list == nil || g.fault != nil {
		return
	}
	var nodes []parse.Node
	for _, node := range list.Nodes {
		nodes = append(nodes, g.node(node, depth)...)
	}
	list.Nodes = nodes
}

// node returns what takes the place of a node.
func (g *guard) node(node parse.Node, depth int) []parse.Node {
	switch n := node.(type) {
	case *parse.ActionNode:
		nodes := g.guarded(n, n.Line, n.Pipe, depth)
		if len(n.Pipe.Decl) == 0 {
			n.Pipe.Cmds = append(n.Pipe.Cmds, command(showName))
		}
		return nodes
	case *parse.TemplateNode:
		levels := 1 + depth/levelsPerRecursion
		return append(slices.Insert(g.guarded(n, n.Line, n.Pipe, depth), 1, action(enterName, levels)), action(leaveName, levels))
	case *parse.IfNode:
		return g.branch(n, &n.BranchNode, depth)
	case *parse.WithNode:
		return g.branch(n, &n.BranchNode, depth)
	case *parse.RangeNode:
		nodes := g.branch(n, &n.BranchNode, depth)
		n.Pipe.Cmds = append(n.Pipe.Cmds, command(rangeName))
		n.List.Nodes = slices.Insert(n.List.Nodes, 0, action(stepName, n.Line, actionCost))
		return nodes
	}
	return []parse.Node{node}
}

func (g *guard) branch(node parse.Node, b *parse.BranchNode, depth int) []parse.Node {
	nodes := g.guarded(node, b.Line, b.Pipe, depth)
	g.list(b.List, depth+1)
	g.list(b.ElseList, depth+1)
	return nodes
}

func (g *guard) guarded(node parse.Node, line int, pipe *parse.PipeNode, depth int) []parse.Node {
	words, deepest := g.pipe(pipe, line, depth)
	if g.depth = max(g.depth, deepest); deepest > engine.MaxNesting && g.fault == nil {
		g.fault = &engine.Fault{Line: line, Err: engine.NestingError()}
	}
	return []parse.Node{action(stepName, line, actionCost+wordCost*words), node}
}

// pipe notes what a pipeline names, and measures it.
func (g *guard) pipe(pipe *parse.PipeNode, line, depth int) (words, deepest int) {
	if pipe == nil {
		return 0, depth
	}
	deepest = depth
	for _, c := range pipe.Cmds {
		g.note(c.Args, engine.Position{Line: line})
		for _, arg := range c.Args {
			if chain, ok := arg.(*parse.ChainNode); ok {
				arg = chain.Node
			}
			if literal, ok := arg.(*parse.StringNode); ok && value.HasLineBreak(literal.Text) {
				g.lines = append(g.lines, literal.Text)
			}
			inner, _ := arg.(*parse.PipeNode)
			more, deeper := g.pipe(inner, line, depth+1)
			words, deepest = words+1+more, max(deepest, deeper)
		}
	}
	return words, deepest
}

func (g *guard) note(args []parse.Node, at engine.Position) {
	function, ok := args[0].(*parse.IdentifierNode)
	if !ok || len(args) < 2 {
		return
	}
	switch name, literal := args[1].(*parse.StringNode); {
	case literal && function.Ident == "salt":
		g.facts.Functions = append(g.facts.Functions, engine.Use{Position: at, Name: name.Text})
	case literal && function.Ident == "include":
		g.facts.Files = append(g.facts.Files, engine.FileUse{Position: at, Statement: "include", Names: []string{name.Text}})
	}
}

func command(function string, numbers ...int) *parse.CommandNode {
	c := &parse.CommandNode{NodeType: parse.NodeCommand, Args: []parse.Node{parse.NewIdentifier(function)}}
	for _, n := range numbers {
		c.Args = append(c.Args, &parse.NumberNode{NodeType: parse.NodeNumber, IsInt: true, Int64: int64(n), Text: strconv.Itoa(n)})
	}
	return c
}

func action(function string, numbers ...int) parse.Node {
	pipe := &parse.PipeNode{NodeType: parse.NodePipe, Cmds: []*parse.CommandNode{command(function, numbers...)}}
	return &parse.ActionNode{NodeType: parse.NodeAction, Pipe: pipe}
}
