package config

import (
	"slices"
	"strings"

	"goproxy/internal/lab/internal/passhash"
)

// hashSecret replaces a cleartext password at the end of a statement.
func hashSecret(s statement) statement {
	words := s.words
	i := slices.IndexFunc(words, func(word string) bool { return word == "secret" || word == "password" })
	if i < 0 {
		return s
	}
	return s.with(slices.Concat(words[:i+1], storedSecret(words[i+1:])))
}

// storedSecret hashes "PASSWORD" or "0 PASSWORD" with a fresh salt, and leaves a hash as it is.
func storedSecret(words []string) []string {
	if len(words) == 1 && words[0] != "*" || len(words) == 2 && words[0] == "0" {
		return []string{"sha512", passhash.New("6", 16, words[len(words)-1])}
	}
	return words
}

// An account is the parts of a username line, each with its keyword.
type account struct{ privilege, role, shell, secret []string }

// read takes in the attributes that words give, and returns how many words it understood.
func (a *account) read(words []string) int {
	for i := 0; i < len(words); i += 2 {
		switch rest := words[i:]; {
		case rest[0] == "nopassword":
			a.secret = rest[:1]
			i--
		case len(rest) < 2:
			return i
		case rest[0] == "privilege":
			a.privilege = rest[:2]
		case rest[0] == "role":
			a.role = rest[:2]
		case rest[0] == "shell":
			a.shell = rest[:2]
		case rest[0] == "secret" && len(rest) <= 3:
			a.secret = append([]string{"secret"}, storedSecret(rest[1:])...)
			return len(words)
		default:
			return i
		}
	}
	return len(words)
}

// mergeUser keeps the attributes of an account that the statement does not mention.
func mergeUser(root *node, s statement) (statement, error) {
	var a account
	if old := root.child(s.key()); old != nil {
		a.read(strings.Fields(old.line)[s.keyed:])
	}
	if n := s.keyed + a.read(s.words[s.keyed:]); n < len(s.words) || a.secret == nil {
		return s, NewSyntaxError(s.words, n)
	}
	return s.with(slices.Concat(s.words[:s.keyed], a.privilege, a.role, a.shell, a.secret)), nil
}

// sanitize hides the secrets in a line.
func sanitize(line string) string {
	words := strings.Fields(line)
	if len(words) == 0 || words[0] == "description" {
		return line
	}
	hidden := false
	for i := 0; i < len(words)-1; i++ {
		switch words[i] {
		case "secret", "password", "key", "authentication-key", "md5", "sha1":
			if words[i+1] == "encryption-key" || words[0] == "ntp" && strings.HasSuffix(words[i], "key") {
				continue
			}
			if i+2 < len(words) && slices.Contains([]string{"0", "5", "7", "8a", "sha512"}, words[i+1]) {
				i++
			}
		case "community":
			if words[0] != "snmp-server" {
				continue
			}
		default:
			continue
		}
		words[i+1], hidden = "<removed>", true
	}
	if !hidden {
		return line
	}
	return strings.Join(words, " ")
}
