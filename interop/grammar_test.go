//go:build interop

package interop

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
)

// maxNesting is the depth from which a rule whose first choice uses other rules gives only that choice.
// So every cycle must pass through such a rule, and its first choice must lead out.
const maxNesting = 5

// A grammar generates texts. In its file, "name:" starts a rule and each indented line is one of its choices.
// A line of the form "name: a b c" gives choices that hold no space. In a choice, <name> stands for that rule.
type grammar map[string][]string

var reference = regexp.MustCompile(`<[a-z_]+>`)

func readGrammar(path string) (grammar, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	g := grammar{"<nothing>": {""}, "<space>": {" "}, "<tab>": {"\t"}, "<newline>": {"\n"}}
	var rule string
	for line := range strings.Lines(string(text)) {
		switch choice := strings.TrimSpace(line); {
		case choice == "" || line[0] == '#':
		case line[0] == ' ':
			g[rule] = append(g[rule], choice)
		default:
			name, words, _ := strings.Cut(choice, ":")
			rule = "<" + name + ">"
			g[rule] = append(g[rule], strings.Fields(words)...)
		}
	}
	for rule, choices := range g {
		for _, used := range reference.FindAllString(strings.Join(choices, " "), -1) {
			if len(g[used]) == 0 {
				return nil, fmt.Errorf("%s: %s uses %s, which has no choices", path, rule, used)
			}
		}
	}
	return g, nil
}

// generate returns the different texts among count draws of the rule "start".
func (g grammar) generate(seed uint64, count int) []string {
	random := rand.New(rand.NewPCG(seed, 0))
	var texts []string
	seen := map[string]bool{}
	for range count {
		if text := g.expand(random, "<start>", 0); !seen[text] {
			seen[text], texts = true, append(texts, text)
		}
	}
	return texts
}

func (g grammar) expand(random *rand.Rand, rule string, depth int) string {
	choice := g[rule][0]
	if depth < maxNesting || !reference.MatchString(choice) {
		choice = g[rule][random.IntN(len(g[rule]))]
	}
	return reference.ReplaceAllStringFunc(choice, func(rule string) string { return g.expand(random, rule, depth+1) })
}
