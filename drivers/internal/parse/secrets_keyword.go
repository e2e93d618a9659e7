package parse

import (
	"slices"
	"strings"
	"unicode"

	"goproxy/drivers"
	"goproxy/internal/redact/keyname"
	"goproxy/netconfig/conftree"
)

// hint is what a keyword says of the value after it.
type hint uint8

const (
	noHint hint = iota
	maybe       // as "key" does: the value is secret if it has a type, or looks like no keyword
	surely      // as "password" does
)

// maxFillers is how many ids, types and algorithms may stand between a keyword and its secret.
const maxFillers = 5

// quotes may surround a keyword in a script, or in a message that quotes a line.
const quotes = "\"'`\\"

// byKeyword adds the values that follow a keyword for a secret, up to where free text starts.
func byKeyword(line string, w conftree.Words, spans, secrets []drivers.Span) []drivers.Span {
	var in subject
	for i := 0; i < len(w) && !startsFreeText(w[i]); i++ {
		in.note(w[i])
		keyword := strings.Trim(w[i], quotes+"{:=")
		h := in.weigh(keyword)
		isVariable := i > 0 && w[i-1] == "environment"
		isScheme := i > 0 && strings.HasSuffix(w[i-1], "authorization:") && !strings.ContainsAny(w[i], quotes)
		option := line[spans[i].Start:spans[i].End]
		if isVariable && namesSecret(keyword) || isScheme || in.snmp && (option == "-A" || option == "-X") {
			h = surely
		}
		if h == noHint || i > 0 && precedesName(w[i-1], keyword) || isName(line, spans, i) {
			continue
		}
		at := i + 1
		for at+1 < len(w) && at <= i+maxFillers && spans[at].End > 0 && isFiller(w[at]) {
			at++
		}
		if at >= len(w) {
			break
		}
		// A key's id looks like a type, and its options follow.
		if isType(w[at-1]) && (keyword != "key" || !strings.Contains(w[at], "-")) {
			h = surely
		}
		if strings.HasSuffix(keyword, "authentication") && isAlgorithm(w[at-1]) && at == len(w)-1 || w[at-1] == "value" {
			h = surely
		}
		secret := spans[at]
		if !h.marks(strings.Trim(line[secret.Start:secret.End], quotes+",")) {
			continue
		}
		// A variable's value is the rest of its line, and a quoted one ends with the quote.
		isQuoted := strings.HasPrefix(strings.TrimPrefix(line[secret.Start:secret.End], `\`), `"`)
		for i = at; i+1 < len(w) && (isVariable || isQuoted && !strings.Contains(strings.TrimLeft(w[i], `\"`), `"`)); i++ {
			secret.End = max(secret.End, spans[i+1].End)
		}
		secrets = append(secrets, secret)
	}
	return secrets
}

// subject is what a line has been about so far, which decides the meaning of "key" and "community".
type subject struct{ snmp, routing, ntp bool }

func (s *subject) note(word string) {
	switch word {
	case "match", "from", "then", "policy-options", "neighbor", "bgp", "route-map", "private-vlan":
		s.routing = true
	case "ntp", "sntp":
		s.ntp = true
	default:
		s.snmp = s.snmp || strings.HasPrefix(strings.TrimLeft(word, quotes), "snmp")
	}
}

func (s *subject) weigh(keyword string) hint {
	switch {
	case keyword == "community" && s.snmp, keyword == "-c" && s.snmp:
		return surely
	case keyword == "community" && s.routing, keyword == "key" && s.ntp:
		return noHint
	case strings.ContainsAny(keyword, "=/"): // a path, or an option that has its value
		return noHint
	case keyword == "-p": // or a port, which is a number
		return maybe
	}
	return hintOf(keyword)
}

// namesSecret goes by any part of a variable's name, since people write both DB_PASSWORD and PASSWORD_DB.
func namesSecret(variable string) bool {
	parts := strings.FieldsFunc(variable, func(r rune) bool { return !unicode.IsLetter(r) })
	return !slices.ContainsFunc(parts, isOption) && slices.ContainsFunc(parts, func(part string) bool { return hintOf(part) == surely })
}

// hintOf goes by a keyword's last part, so enable-password names a secret, and password-policy or key-id none.
func hintOf(keyword string) hint {
	cut := strings.LastIndexAny(keyword, "-_.")
	first, last := strings.Trim(keyword[:cut+1], "-_."), keyword[cut+1:]
	switch {
	case last == "nopassword" || first == "no" || first == "deny":
		return noHint
	case first == "" && (last == "key" || last == "pass" || last == "community"):
		return maybe
	case last == "community" || last == "comm":
		if strings.Contains(first, "snmp") || slices.Contains([]string{"ro", "rw", "read", "write", "trap"}, first) {
			return surely
		}
		return noHint
	}
	switch last {
	case "pass", "pw", "psk", "cak", "pmk", "passcode", "keystring", "bearer", "sshpass", "nthash":
		return surely
	case "string", "map", "name", "value", "text", "hash", "data":
		if first == "community" || last != "name" && last != "map" && !strings.ContainsAny(first, "-_.") && hintOf(first) != noHint && keyword != "key-hash" {
			return surely
		}
	case "pin":
		if first == "user" || first == "sim" {
			return surely
		}
		return maybe
	case "auth", "authentication", "authenticator", "priv", "cipher", "credential", "credentials", "digest":
		return maybe
	}
	for _, ending := range [...]string{"password", "passwd", "pwd", "passphrase", "secret", "token"} {
		if strings.HasSuffix(last, ending) {
			return surely
		}
	}
	if kind, isKey := strings.CutSuffix(keyword, "key"); isKey {
		return hintOfKey(strings.Trim(kind, "-_."))
	}
	if isAlgorithm(keyword) {
		return maybe
	}
	return noHint
}

// hintOfKey goes by what kind of key a keyword names.
func hintOfKey(kind string) hint {
	switch kind[strings.LastIndexAny(kind, "-_.")+1:] {
	case "public", "pub", "ssh", "host", "trusted", "rsa", "dsa", "ecdsa", "ed25519", "hash", "re", "admin", "lacp", "localized", "localizedv2", "named", "addressed":
		return noHint
	case "auth", "authentication", "priv", "privacy", "private", "secret", "shared", "preshared", "server", "session", "digest", "api", "access",
		"encryption", "master", "hex", "md5", "tacacs", "radius", "pass", "license":
		return surely
	}
	return maybe
}

// marks reports whether a value after a keyword with this hint is a secret.
func (h hint) marks(value string) bool {
	const shortest, longestID = 6, 5
	word := strings.ToLower(value)
	switch {
	case h == noHint, len(value) < 2, isOption(word), isFiller(word) && !conftree.IsNumber(word), strings.HasPrefix(word, "/") && h == maybe:
		return false
	case !keyname.Parse("password").IsSecret(value), keyname.IsNetworkName(value), isReference(word):
		return false // a setting, a public key, a file or an address
	case conftree.IsNumber(word):
		return h == surely && len(word) > longestID
	case strings.Trim(value, "abcdefghijklmnopqrstuvwxyz-") == "" && hintOf(word) != noHint:
		return false // the next keyword, which has the say
	case h == surely:
		return true
	}
	// Keywords are words with hyphens, and people write names in capitals or with underscores.
	isWords := strings.ContainsAny(value, "-_") && (value == word || value == strings.ToUpper(value)) && !keyname.LooksRandom(value)
	return len(value) >= shortest && !isWords && strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsAny(value, "0123456789!#$%^&*@")
}

// isReference recognises a file's path, a script's variable and what stands for a secret that is hidden already.
func isReference(word string) bool {
	return strings.HasPrefix(word, "/") && strings.Count(word, "/") > 1 || strings.Contains(word, ":/") || strings.HasPrefix(word, "flash:") ||
		strings.HasPrefix(word, "$_") || strings.HasPrefix(word, "${") || word == removed
}

func startsFreeText(word string) bool {
	return word == "description" || word == "remark" || word == "comment" || word == "location" || word == "contact"
}

// isName reports whether word i is a name that only reads like a keyword, as in "ip access-group SECRET in".
// That takes capitals after a keyword without any, so that "username group password a" keeps its keyword.
func isName(line string, words []drivers.Span, i int) bool {
	if i == 0 || !strings.ContainsFunc(line[words[i].Start:words[i].End], unicode.IsUpper) {
		return false
	}
	switch before := line[words[i-1].Start:words[i-1].End]; before {
	case "address", "object-group", "input", "output", "import", "export", "instance", "vlans", "routing-instances", "security-zone":
		return true
	default:
		return precedesName(before, "")
	}
}

// precedesName reports whether a word makes the keyword after it a mere name, or one that a name follows.
func precedesName(word, keyword string) bool {
	switch word {
	case "route-map", "prefix-list", "access-list", "community-list", "class-map", "policy-map", "access-group", "standard", "extended", "vrf", "name",
		"group", "neighbor", "username", "profile", "chain", "key-chain", "keychain", "policy-statement", "term", "filter", "hostname", "applet", "class":
		return true
	case "login", "aaa", "dot1x", "3", "traps": // a list of methods, a profile, or SNMP's user
		return hintOf(keyword) == maybe && keyword != "key"
	}
	return false
}

// isFiller recognises what stands between a keyword and its secret: an id, a type, an encoding or an algorithm.
func isFiller(word string) bool {
	switch word {
	case "=", ":", "-p", "8a", "value", "type", "level", "encrypted", "unencrypted", "hidden", "clear", "cleartext", "plain", "plaintext", "plain-text", "simple",
		"text", "ascii", "ascii-text", "hex", "hexadecimal", "local", "remote", "inbound", "outbound", "ah", "esp", "scrypt", "yescrypt":
		return true
	}
	const longestID = 5
	return len(word) <= longestID && conftree.IsNumber(word) || isAlgorithm(word)
}

// isType recognises the word that says how a secret is encoded.
func isType(word string) bool {
	return len(word) == 1 && strings.ContainsAny(word, "03456789") || word == "8a"
}

// isAlgorithm recognises names such as md5, hmac-sha-256, keyed-sha1 and aes256-gcm.
func isAlgorithm(word string) (found bool) {
	const longestSize = 3
	for part := range strings.SplitSeq(strings.TrimSuffix(word, "@openssh.com"), "-") {
		name := strings.TrimRight(part, "0123456789")
		switch name {
		case "md", "sha", "aes", "des", "3des", "hmac", "cmac":
			found = true
		case "", "ah", "keyed", "meticulous", "ietf", "cbc", "gcm", "ctr", "cfb", "xpn", "etm":
		default:
			return false
		}
		if len(part)-len(name) > longestSize {
			return false
		}
	}
	return found
}

// isOption recognises the keywords that follow one for a secret where no secret does.
func isOption(word string) bool {
	switch word {
	case "key-chain", "keychain", "chain", "key-id", "id", "profile", "policy", "common", "algorithm", "options", "mode", "file", "prompt", "required",
		"encryption", "encryption-key", "encryption-type", "strength-check", "secure-mode", "recovery", "restriction", "lifetime", "timeout", "address", "hostname",
		"minimum", "minimum-length", "min-length", "maximum-length", "change-type", "minimum-changes", "format", "radius", "tacplus",
		"keyboard", "keyboard-interactive", "publickey", "public-key", "version", "prefer", "role", "privilege", "permit", "deny", "ring", "bucket", "in", "out":
		return true
	}
	return false
}
