package match

import (
	"fmt"
	"slices"
	"strings"

	"goproxy/value"
)

// expander replaces each N@name in an expression by the words of that nodegroup.
type expander struct {
	groups *value.Dict
	open   []string // the groups being expanded
	words  []string
}

func (x *expander) expand(words []string) error {
	for _, word := range words {
		if name, ok := groupName(word); ok {
			if err := x.group(name); err != nil {
				return err
			}
		} else if x.words = append(x.words, word); len(x.words) > MaxWords {
			return &value.LimitError{Limit: "number of words in a target", Max: MaxWords}
		}
	}
	return nil
}

func (x *expander) group(name string) error {
	definition, found := x.groups.Lookup(name)
	switch {
	case !found:
		return fmt.Errorf("%w: there is no nodegroup %q", ErrMalformed, name)
	case slices.Contains(x.open, name):
		return fmt.Errorf("%w: the nodegroup %q contains itself", ErrMalformed, name)
	case len(x.open) == MaxNesting:
		return &value.LimitError{Limit: "nesting of nodegroups", Max: MaxNesting}
	}
	words := groupWords(definition)
	// Salt brackets a group only if it is in another or holds another. So with
	// "g: a or b", "N@g and c" is "a or b and c", and trees depend on the result.
	holdsGroup := slices.ContainsFunc(words, func(word string) bool { _, ok := groupName(word); return ok })
	if len(x.open) > 0 || holdsGroup {
		words = slices.Concat([]string{"("}, words, []string{")"})
	}
	x.open = append(x.open, name)
	defer func() { x.open = x.open[:len(x.open)-1] }()
	return x.expand(words)
}

func groupName(word string) (string, bool) {
	name, ok := strings.CutPrefix(word, "N@")
	return name, ok && name != ""
}

// groupWords returns a group's definition as the words of a compound
// expression. Bare words are a list of ids, or else a regular expression.
func groupWords(definition any) []string {
	members, _ := value.Items(definition)
	words := value.Strs(members)
	if text, ok := definition.(string); ok {
		words = strings.Fields(text)
	}
	if slices.ContainsFunc(words, isCompoundWord) {
		return words
	}
	joined := strings.Join(words, ",")
	if strings.ContainsAny(joined, `([{\?}])`) {
		return []string{"E@" + joined}
	}
	return []string{"L@" + joined}
}

func isCompoundWord(word string) bool {
	prefixed := len(word) > 1 && 'A' <= word[0] && word[0] <= 'Z' && word[1] == '@'
	return prefixed || isOperator(word) || strings.Contains(word, "*")
}
