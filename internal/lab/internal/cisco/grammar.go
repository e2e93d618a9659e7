package cisco

import (
	_ "embed"

	"goproxy/internal/lab/internal/ciscoconfig"
)

//go:embed grammar.txt
var sharedGrammar string

// NewGrammar adds a platform's config commands to those that all have.
func NewGrammar(own string, dialect ciscoconfig.Dialect) *ciscoconfig.Grammar {
	return ciscoconfig.NewGrammar(own+sharedGrammar, dialect)
}
