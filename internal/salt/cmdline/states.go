package cmdline

import (
	"errors"
	"strings"

	"goproxy/value"
)

// ParseStates turns SLS names and keywords into the arguments of a state function.
// Names stay text, so that an SLS may be called "no" or "4.30".
func ParseStates(words []string) (value.Args, error) {
	var names, keywords []string
	for _, word := range words {
		switch {
		case strings.TrimSpace(word) == "":
			// An unset shell variable must not turn one state into the highstate.
			return value.Args{}, errors.New("the name of an SLS is empty")
		case strings.Contains(word, "="):
			keywords = append(keywords, word)
		default:
			names = append(names, word)
		}
	}
	args, err := Parse(keywords)
	if err == nil && len(args.Positional) > 0 {
		err = errors.New("an argument with '=' must have the form KEY=VALUE, on one line")
	}
	if len(names) > 0 {
		args.Positional = []any{strings.Join(names, ",")}
	}
	return args, err
}
