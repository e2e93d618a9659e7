package net

import (
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/lazy"
)

// checkVariable refuses a free-form variable that looks like a failed attempt at
// an argument whose loss would commit what was not meant to be.
func checkVariable(name string, v any) error {
	if argument := meantArgument(strings.ReplaceAll(strings.ToLower(name), "-", "_"), v); argument != "" {
		return fmt.Errorf("'%s' would only be a template variable; did you mean '%s'? If not, put it under context", name, argument)
	}
	return nil
}

func meantArgument(name string, v any) string {
	flag, isBool := v.(bool)
	if flag && (name == "dry_run" || name == "dryrun") {
		return "test"
	}
	for _, argument := range []string{"test", "commit", "revert_in", "revert_at", "commit_in", "commit_at"} {
		if isSlip(name, argument) && (isBool || strings.Contains(argument, "_")) {
			return argument
		}
	}
	return ""
}

// isSlip reports whether a name is an argument's with its letters in another
// order, or with one dropped or doubled. A changed letter may well make another word.
func isSlip(name, argument string) bool {
	for i := range len(argument) {
		if name == argument[:i]+argument[i+1:] || name == argument[:i+1]+argument[i:] {
			return true
		}
	}
	return slices.Equal(slices.Sorted(slices.Values([]byte(name))), slices.Sorted(slices.Values([]byte(argument))))
}

// strayArgument matches a flag or a keyword that was mistyped into a positional
// argument, such as —test, test:True or "test =True".
var strayArgument = lazy.Regexp(`(?i)^\p{Pd}|[:=] *(true|false)$`)

// checkUnusedName refuses a template_name that template_source would hide, if it was meant as something else.
func checkUnusedName(name string) error {
	if strayArgument().MatchString(name) {
		return fmt.Errorf("'%s' would only be taken for template_name, and ignored; for a dry run, give test=True", name)
	}
	return nil
}
