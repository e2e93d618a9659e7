package net

import (
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/netconfig/owned"
	"goproxy/value"
)

// checkVariable refuses a free-form variable that looks like a failed attempt at
// an argument whose loss would commit what was not meant to be.
func checkVariable(name string, v any) error {
	if argument := meantArgument(strings.ReplaceAll(strings.ToLower(name), "-", "_"), v); argument != "" {
		return onlyVariable(name, argument)
	}
	return nil
}

// checkOwnership refuses a variable that looks like a failed attempt at owns, keeps or max_removals. A lost keeps removes config.
// Without owns beside it, the value must look like patterns too, since a tree from Salt may have a variable such as keep.
func checkOwnership(name string, v any, hasOwns bool) error {
	plain := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_")
	for _, forms := range [][]string{{"owns", "owned"}, {"keeps", "kept", "keeping"}, {"max_removals", "max_remove", "max_removes"}} {
		argument := forms[0]
		if name == argument || !slices.Contains(forms, plain) && !isSlip(plain, argument) && !differsInOne(plain, argument) {
			continue
		}
		if isLimit := argument == "max_removals"; isLimit && hasOwns || !isLimit && arePatterns(v, hasOwns) {
			return onlyVariable(name, argument)
		}
	}
	return nil
}

// arePatterns reports whether a value is texts that owns would take. Unless single words will do, one must have several.
func arePatterns(v any, singleWords bool) (are bool) {
	for _, item := range value.OneOrMany(v) {
		text, _ := item.(string)
		if _, err := owned.Parse(text); err != nil && (text == "" || !singleWords) {
			return false
		}
		are = are || singleWords || len(strings.Fields(text)) > 1
	}
	return are
}

func differsInOne(name, argument string) bool {
	for i := range min(len(name), len(argument)) {
		if name[i] != argument[i] {
			return name[i+1:] == argument[i+1:]
		}
	}
	return false
}

// checkNoOwnership refuses owns and keeps where they would only be variables.
func checkNoOwnership(variables *value.Dict) error {
	for _, name := range []string{"owns", "keeps"} {
		if arePatterns(variables.Get(name), false) {
			return fmt.Errorf("'%s' would only be a template variable here; it works in the state netconfig.managed. If a variable is meant, put it under context", name)
		}
	}
	return nil
}

func onlyVariable(name, argument string) error {
	return fmt.Errorf("'%s' would only be a template variable; did you mean '%s'? If not, put it under context", name, argument)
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
