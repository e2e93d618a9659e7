package config

import (
	"cmp"
	"fmt"
	"strings"
)

// checkProtected returns the warning with which Junos skips an edit in or under a protected statement, or nil.
func (n *Node) checkProtected(steps []step) *Problem {
	for i, s := range steps {
		if n = n.index[s.identity]; n == nil {
			break
		} else if n.protected {
			return protectedWarning(pathOf(steps[:i+1]), pathOf(steps), "changed")
		}
	}
	return nil
}

// removeUnprotected removes the selected children, but for what is protected in them, and warns of the first such.
func (n *Node) removeUnprotected(path string, selected func(*Node) bool) (warning *Problem) {
	n.remove(func(child *Node) bool {
		if !selected(child) {
			return false
		}
		below := strings.TrimSpace(path + " " + child.title())
		kept := protectedWarning(below, below, "deleted")
		if !child.protected {
			kept = child.removeUnprotected(below, func(*Node) bool { return true })
		}
		warning = cmp.Or(warning, kept)
		return kept == nil
	})
	return warning
}

func protectedWarning(protected, edited, verb string) *Problem {
	return &Problem{Message: fmt.Sprintf("[%s] is protected, '%s' cannot be %s", protected, edited, verb), Warning: true}
}

func pathOf(steps []step) string {
	var words []string
	for _, s := range steps {
		words = append(words, strings.TrimSpace(s.rule.keyword+" "+s.name))
	}
	return strings.Join(words, " ")
}
