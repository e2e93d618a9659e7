package keyname

import "strings"

// role is what one word of a key says.
type role uint8

const (
	otherWord      role = iota
	secretWord          // password
	keyWord             // key
	communityWord       // community
	snmpSecretWord      // names a secret only at the end of a key, and only for SNMP: snmp_ro
	detailWord          // key_id
	nameWord            // a detail, except of a community
	denyingWord         // public_key
	snmpWord
	routingWord // a community below it is BGP's
	policyWord  // both that and a detail: password_policy
)

// cutWord returns the first word of a key, in lower case, and what follows it.
// A capital letter starts a word, as in snmpCommunity and SNMPCommunity.
func cutWord(key string) (word, rest string) {
	start := 0
	for start < len(key) && !isLower(key[start]) && !isUpper(key[start]) {
		start++
	}
	end := start
	for ; end < len(key) && (isLower(key[end]) || isUpper(key[end]) || isDigit(key[end])); end++ {
		if end > start && isUpper(key[end]) && (!isUpper(key[end-1]) || startsWord(key[end+1:])) {
			break
		}
	}
	return strings.ToLower(key[start:end]), key[end:]
}

// startsWord reports whether what follows a capital is more than the plural of an acronym, as in PSKs.
func startsWord(after string) bool { return len(after) > 1 && isLower(after[0]) && isLower(after[1]) }

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func roleOf(word string) role {
	if r := roleOfWhole(word); r != otherWord {
		return r
	}
	stem := strings.TrimSuffix(strings.TrimRight(word, digits), "s") // as in key1 and keys
	if len(stem) < len(word) {
		// A numbered detail is rather whose secret it is, or its encoding: password_type7.
		if r := roleOfWhole(stem); r != otherWord && (r != detailWord || !isDigit(word[len(word)-1])) {
			return r
		}
	}
	return roleOfCompound(stem)
}

func roleOfWhole(word string) role {
	switch word {
	case "password", "passwd", "pass", "pwd", "pw", "passphrase", "passcode", "secret", "token", "psk", "cak", "credential", "cred", "keystring":
		return secretWord
	case "key", "hash", "hashes", "md5":
		return keyWord
	case "community", "communities":
		return communityWord
	case "ro", "rw", "auth", "priv":
		return snmpSecretWord
	case "name":
		return nameWord
	case "public", "pub", "trusted", "authorized", "send", "sort", "lacp", "lag", "ecmp", "balance", "gre", "commit", "git", "template", "source",
		"ext", "extended", "large", "standard":
		return denyingWord
	case "snmp":
		return snmpWord
	case "bgp", "route", "routing", "routemap", "evpn", "match", "set", "neighbor", "neighbour", "peer", "term", "statement", "import", "export":
		return routingWord
	case "policy", "policies":
		return policyWord
	case "id", "index", "number", "num", "seq", "type", "algorithm", "algo", "alg", "method", "mode", "format", "encoding", "encryption", "cipher",
		"protocol", "version", "size", "length", "len", "bits", "min", "max", "count", "seed", "chain", "exchange", "bucket", "through",
		"file", "filename", "path", "dir", "url", "uri", "env", "field", "ref", "member", "prompt", "profile", "class", "lifetime", "ttl", "timeout", "interval",
		"age", "expiry", "expires", "start", "end", "date", "time", "access", "permission", "authorization", "acl", "view", "group", "role",
		"privilege", "level", "priority", "user", "username", "login", "owner", "host", "hostname", "server", "address", "addresses", "ip", "ipv4", "ipv6",
		"prefix", "prefixes", "network", "client", "port", "interface", "vrf", "transport", "description", "comment", "contact", "location", "state", "action":
		return detailWord
	}
	return otherWord
}

// roleOfCompound recognises words that are written as one, such as enablepwd and authkey.
func roleOfCompound(word string) role {
	for _, ending := range [...]string{"password", "passwd", "pwd", "passphrase", "secret", "token"} {
		if strings.HasSuffix(word, ending) {
			return secretWord
		}
	}
	if word == "snmpcommunity" || word == "rocommunity" || word == "rwcommunity" {
		return communityWord
	}
	// Too many words end in these: bypass, turnkey, hostkey.
	for _, ending := range [...]string{"key", "pas", "hash"} { // a final s has been cut off
		if first, found := strings.CutSuffix(word, ending); found && makesKeySecret(first) {
			return secretWord
		}
	}
	return otherWord
}

// makesKeySecret reports whether a word before "key" leaves no doubt what kind of key it is.
func makesKeySecret(word string) bool {
	switch word {
	case "api", "auth", "priv", "private", "secret", "shared", "preshared", "enable", "admin", "root", "user", "pass", "password", "pw",
		"tacacs", "radius", "md5", "ntp", "bgp", "ospf", "snmp", "license":
		return true
	}
	return false
}
