package cisco

import (
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
)

// Secrets goes by the keywords before a secret, wherever in the line they stand.
// It would rather hide a harmless word than show a key.
func (Syntax) Secrets(line string) []drivers.Span {
	return parse.FindSecrets(line, isHarmless, secretAt)
}

// isHarmless recognises free text, and settings that only speak of secrets.
func isHarmless(w conftree.Words) bool {
	return w.Affirmed().Like("description|remark|route-map|feature", "# remark", "neighbor * description", "key chain",
		"password strength-check|secure-mode|encryption|prompt", "username * passphrase", "ntp|sntp server|peer|trusted-key|broadcast|multicast",
		"tunnel key #", "pass log $", "ip ssh server algorithm", "aaa password restriction") ||
		w.Like("key # $") && len(w[1]) < 4 // the number of a key in a chain
}

// Redact hides the secrets in a device's report. That of a failed replace or
// rollback quotes lines of the old config, which the caller may never have seen.
func (s Syntax) Redact(report string) string { return parse.Sanitize(report, s.Secrets) }

// secretAt tells which words are a secret on account of word i, or -1.
func secretAt(w conftree.Words, i int) (first, last int) {
	command, here := w.Affirmed(), w[i:]
	if len(w[i]) > 3 && w[i][0] == '$' && strings.Count(w[i], "$") > 2 { // as crypt(3) writes it
		return i, i
	}
	if start := slices.IndexFunc(w[:min(i+1, maxLeadIn)], isSNMP); start >= 0 {
		if at := snmpSecretAt(w[start:], i-start); at >= 0 {
			return start + at, start + at
		}
		return -1, -1
	}
	if n := here.Match("ntp authentication-key # *", "snmp mib community-map"); n > 0 {
		return i + n, i + n
	}
	if here.Like("pkcs12 * * $") {
		return i + 2, i + 2
	}
	if command.Like("rmon event") && here.Like("trap *") {
		return i + 1, i + 1
	}
	n := here.Match(
		"secret|password level #", "message-digest-key|authentication-key # md5|sha1|hmac-sha1|hmac-sha2-256|cmac-aes-128",
		"authentication md5 key-string", "authentication text", "pre-shared-key local|remote", "key config-key password-encrypt",
		"ipsec spi # md5|sha1|esp", "wpa-psk|set-key ascii|hex", "sap pmk", "authentication mode hmac-sha-256", "syscon address *",
		"sec/ret|pass/word|area-password|domain-password|key-string|key-octet-string|authentication-key|pre-shared-key|server-key|"+
			"hex-key|passphrase|key",
	)
	if n == 0 && command.Like("standby|vrrp|glbp|authentication", "ip nhrp") && here.Like("authentication * $") &&
		!here.Like("* open|periodic|pre-share|rsa-sig|rsa-encr|ecdsa-sig|message-digest|null") {
		n = 1
	}
	if n == 0 || here.Like("key chain|generate|zeroize|pubkey-chain", "key rsa|dsa|ecdsa", "pre-shared-key key-chain|address|hostname *") {
		return -1, -1
	}
	first = i + n
	if w[first:].Like("3|4|5|6|7|8|9 *") && !here.Like("ipsec") {
		return first + 1, first + 1
	}
	if w[first:].Like("0 *") {
		first++
	}
	// Cleartext may have spaces, so it goes on up to the next option.
	for last = first; last+1 < len(w) && !w[last+1:].Like("role|address|hostname|expire|timeout|port|auth-port|authentication"); {
		last++
	}
	return first, last
}

// maxLeadIn is how many words of a device's message may stand before the line that it quotes.
const maxLeadIn = 12

func isSNMP(word string) bool {
	return conftree.Words{strings.TrimLeft(word, "'\"`")}.Like("snmp-s/erver")
}

// snmpSecretAt is secretAt for words that start with snmp-server.
func snmpSecretAt(w conftree.Words, i int) int {
	here := w[i:]
	if n := here.Match("auth sha-2 #", "auth md5|sha|sha-224|sha-256|sha-384|sha-512", "priv aes 128|192|256", "priv aes-128|des|des56|3des"); n > 0 {
		return i + n
	}
	switch {
	case here.Like("priv *") && w.Like("* user"):
		return i + 1
	case i > 0: // the rest go by the start of the line
	case w.Like("* com/munity 0|6|7 *") && !w.Like("* * * ro|rw|group|view|use-acl|use-ipv4acl"), w.Like("* mib community-map"):
		return 3
	case w.Like("* com/munity"):
		return 2
	case w.Like("* host *"):
		// The community is the first word that is not an option. Version 3 has a user there.
		at := 3
		for n := 1; n > 0; at += n {
			if w[at:].Like("version 3", "use-vrf|filter-vrf|source-interface") {
				return -1
			}
			n = w[at:].Match("vrf|version *", "traps|informs")
		}
		return at
	}
	return -1
}
