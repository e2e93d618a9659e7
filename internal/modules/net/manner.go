package net

import (
	"fmt"
	"slices"
	"strings"

	"goproxy/value"
)

// manner is how a text is to be loaded.
type manner struct {
	replace, debug bool
}

// mannerParams are the parameters that every loading function has, in Salt's order.
func mannerParams() value.Params {
	return value.Params{
		value.Optional("test", false), value.Optional("commit", true), value.Optional("debug", false), value.Optional("replace", false),
	}
}

// readManner reads the arguments of [mannerParams] through get.
func readManner(get func(name string) any) (m manner, err error) {
	if m.replace, err = readSwitch("replace", get("replace")); err != nil {
		return manner{}, err
	}
	m.debug = value.Truth(get("debug"))
	return m, nil
}

// readSwitch reads an argument on which the fate of a config depends. Salt takes
// any text for true, "false" too.
func readSwitch(name string, v any) (bool, error) {
	if text, isText := v.(string); isText && text != "" && !strings.EqualFold(text, "true") {
		return false, fmt.Errorf("%s must be True or False, not the text '%s'", name, text)
	}
	return value.Truth(v), nil
}

// checkVariable refuses a free-form variable that looks like a failed attempt at
// an argument whose loss would commit what was not meant to be.
func checkVariable(name string, v any) error {
	_, isBool := v.(bool)
	for _, argument := range []string{"test", "commit", "revert_in", "revert_at", "commit_in", "commit_at"} {
		if sameLetters(name, argument) && (isBool || strings.Contains(argument, "_")) {
			return fmt.Errorf("'%s' would only be a template variable; did you mean '%s'? If not, put it under context", name, argument)
		}
	}
	return nil
}

// sameLetters reports whether a name is an argument's in another case or order.
func sameLetters(name, argument string) bool {
	a, b := []byte(strings.ReplaceAll(strings.ToLower(name), "-", "_")), []byte(argument)
	slices.Sort(a)
	slices.Sort(b)
	return slices.Equal(a, b)
}
