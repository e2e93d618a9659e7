package cisco

import (
	"slices"
	"strings"

	"goproxy/drivers"
)

// Secrets goes by the keywords before a secret, wherever in the line they stand.
// It would rather hide a harmless word than show a key.
func (Syntax) Secrets(line string) (secrets []drivers.Span) {
	w := keywords(line)
	if w.affirmed().like("description|remark", "# remark", "neighbor * description", "key chain",
		"password strength-check|secure-mode|encryption|prompt", "username * passphrase", "ntp server|peer|trusted-key") ||
		w.like("key # $") && len(w[1]) < 4 { // the number of a key in a chain
		return nil
	}
	spans := make([]drivers.Span, 0, len(w))
	for i := range w {
		rest := line
		if i > 0 {
			rest = line[spans[i-1].End:]
		}
		start := len(line) - len(skipWords(rest, 0))
		word := strings.TrimSpace(line[start : len(line)-len(skipWords(rest, 1))])
		spans = append(spans, drivers.Span{Start: start, End: start + len(word)})
	}
	for i := 0; i < len(w); i++ {
		if password, ok := passwordInURL(line, spans[i]); ok {
			secrets = append(secrets, password)
			continue
		}
		at, toEnd := secretAt(w, i)
		if at < 0 || at >= len(w) {
			continue
		}
		if toEnd {
			return append(secrets, drivers.Span{Start: spans[at].Start, End: spans[len(w)-1].End})
		}
		secrets, i = append(secrets, spans[at]), at
	}
	return secrets
}

// secretAt tells which word is a secret on account of word i, or -1. With toEnd
// the secret is cleartext that may have spaces.
func secretAt(w words, i int) (at int, toEnd bool) {
	command, here := w.affirmed(), w[i:]
	if len(w[i]) > 3 && w[i][0] == '$' && strings.Count(w[i], "$") > 2 { // as crypt(3) writes it
		return i, false
	}
	if command.like("snmp-server") {
		return snmpSecretAt(w, i), false
	}
	n := here.match(
		"secret|password level #", "message-digest-key|authentication-key # md5|sha1|hmac-sha1|hmac-sha2-256|cmac-aes-128",
		"authentication md5 key-string", "authentication text", "pre-shared-key local|remote", "key config-key password-encrypt",
		"sec/ret|pass/word|key-string|key-octet-string|authentication-key|pre-shared-key|server-key|passphrase|key",
	)
	if n == 0 && command.like("standby|vrrp|glbp|authentication", "ip nhrp") && here.like("authentication * $") && w[i+1] != "open" {
		n = 1
	}
	if n == 0 || here.like("key chain|generate|zeroize", "key rsa|dsa|ecdsa") {
		return -1, false
	}
	at = i + n
	if w[at:].like("3|4|5|6|7|8|9 *") {
		return at + 1, false
	}
	if w[at:].like("0 *") {
		at++
	}
	return at, !slices.ContainsFunc(w[min(at+1, len(w)):], func(word string) bool {
		return words{word}.like("role|address|hostname|expire|timeout|port|auth-port|authentication|#")
	})
}

func snmpSecretAt(w words, i int) int {
	here := w[i:]
	if n := here.match("snmp-server community", "auth md5|sha|sha-224|sha-256|sha-384|sha-512", "priv aes 128|192|256", "priv aes-128|des|3des"); n > 0 {
		return i + n
	}
	switch {
	case here.like("priv *") && w.affirmed().like("snmp-server user"):
		return i + 1
	case here.like("snmp-server host *"):
		// The community is the first word that is not an option. Version 3 has a user there.
		at := i + 3
		for n := 1; n > 0; at += n {
			if w[at:].like("version 3", "use-vrf|filter-vrf|source-interface") {
				return -1
			}
			n = w[at:].match("vrf|version *", "traps|informs")
		}
		return at
	}
	return -1
}

// passwordInURL finds the password of scheme://user:password@host in a word.
func passwordInURL(line string, word drivers.Span) (drivers.Span, bool) {
	text := line[word.Start:word.End]
	_, address, _ := strings.Cut(text, "://")
	login := address[:max(strings.LastIndex(address, "@"), 0)]
	_, password, _ := strings.Cut(login, ":")
	end := word.End - len(address) + len(login)
	return drivers.Span{Start: end - len(password), End: end}, password != ""
}
