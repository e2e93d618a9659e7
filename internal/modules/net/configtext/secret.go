package configtext

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/value"
)

const (
	sdbScheme = "sdb://"
	cure      = "see that the pillar key or the file exists, or leave this out when there is no secret"
)

var errSDB = errors.New("an sdb:// URI, not the value that it stands for; look that up with salt['sdb.get'](URI)")

// isPlaceholder reports whether a word is how a template prints what a failed look-up returns.
func isPlaceholder(word string) bool {
	return word == "None" || word == "False" || word == "{}" || word == "[]"
}

func mayHavePlaceholder(text string) bool {
	return slices.ContainsFunc([]string{"None", "False", "{}", "[]", sdbScheme}, func(word string) bool { return strings.Contains(text, word) })
}

func missingError(what string) error {
	return fmt.Errorf("this line prints %s in the place of a password, key or community; %s", what, cure)
}

// CheckSecret refuses an argument that should be a secret and stands for none.
func CheckSecret(name string, v any) error {
	switch text := strings.TrimSpace(value.Str(v)); {
	case text == "":
		return fmt.Errorf("%s is empty; %s", name, cure)
	case isPlaceholder(text):
		return fmt.Errorf("%s is %s; %s", name, text, cure)
	}
	return nil
}

func firstWord(text string) string {
	word, _, _ := strings.Cut(strings.TrimSpace(text), " ")
	return strings.Trim(word, `"`)
}

// removes reports whether a line takes something away, which needs no secret and may clean up a wrong one.
func removes(line string) bool {
	return slices.Contains([]string{"no", "default", "delete", "delete:", "deactivate"}, strings.ToLower(firstWord(line)))
}

// missingAt returns an error if the value at an offset in a line stands for a secret, and is empty or Go's false.
func missingAt(syntax drivers.Syntax, line string, offset int) error {
	before, after, what := line[:offset], line[offset:], "an empty value"
	if rest, isFalse := strings.CutPrefix(after, "false"); isFalse {
		after, what = rest, "false"
	} else if !endsSecret(after) {
		return nil
	}
	if after != "" && !strings.ContainsAny(after[:1], " \t\";") || removes(line) {
		return nil
	}
	start := len(strings.TrimSuffix(before, `"`))
	if !slices.ContainsFunc(syntax.Secrets(before+"x"+after), func(s drivers.Span) bool { return s.Start == offset || s.Start == start }) {
		return nil
	}
	return missingError(what)
}

// endsSecret reports whether the rest of a line can only come after a secret. Any
// other word may be the secret itself, after an optional type such as 7 that is empty.
func endsSecret(rest string) bool {
	words := strings.Fields(strings.ToLower(rest))
	if len(words) == 0 || rest[0] == '"' || strings.ContainsAny(words[0][:1], ";{") || len(words) == 1 && (words[0] == "0" || words[0] == "7") {
		return true
	}
	return slices.Contains([]string{
		"ro", "rw", "view", "group", "ipv6", "use-acl", "use-ipv4acl", "use-ipv6acl", "udp-port", "priv", "localizedkey",
		"authorization", "clients", "client-list-name", "role", "privilege", "expire", "address", "hostname", "fallback",
		"port", "auth-port", "acct-port", "timeout", "retransmit", "single-connection", "authentication", "accounting",
	}, words[0])
}
