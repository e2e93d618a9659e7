package keyname

import (
	"net/netip"
	"strings"
	"unicode"

	"goproxy/internal/lazy"
)

const digits = "0123456789"

// isSetting recognises the words that say how a secret is used, or that there is none.
func isSetting(value string) bool {
	const longest = 32
	if len(value) > longest {
		return false
	}
	switch value = strings.ToLower(strings.TrimSpace(value)); value {
	case "", "true", "false", "yes", "no", "on", "off", "none", "null", "enable", "enabled", "disable", "disabled",
		"ro", "rw", "read-only", "read-write", "readonly", "readwrite", "scrypt", "yescrypt", "cleartext", "plaintext", "rsa", "ecdsa", "ed25519":
		return true
	}
	algorithm := strings.TrimPrefix(strings.TrimPrefix(value, "hmac-"), "cmac-")
	switch algorithm = strings.TrimLeft(algorithm, "3"); strings.TrimRight(algorithm, digits+"-") {
	case "md", "sha", "aes", "des":
		return len(algorithm) <= len("sha2-512")
	}
	return strings.HasPrefix(value, "src-") || strings.HasPrefix(value, "dst-") // what a load balancer hashes
}

// isPublic recognises public keys, certificates, and the names of places where a secret is kept.
func isPublic(value string) bool {
	value = strings.TrimSpace(value)
	for _, start := range [...]string{
		"ssh-rsa ", "ssh-dss ", "ssh-ed25519 ", "ecdsa-sha2-", "sk-ssh-", "sk-ecdsa-", "AAAAB3Nza", "AAAAC3Nza", "AAAAE2Vj",
		"-----BEGIN CERTIFICATE", "-----BEGIN PUBLIC KEY", "-----BEGIN PGP MESSAGE", "sdb://", "salt://",
	} {
		if strings.HasPrefix(value, start) {
			return !strings.Contains(value, "PRIVATE KEY")
		}
	}
	for _, extension := range [...]string{".key", ".pem", ".crt", ".pub"} {
		if strings.HasSuffix(value, extension) {
			return true
		}
	}
	return false
}

// bgpCommunity also matches a number, which is what YAML makes of an unquoted 65000:10, and a pattern such as _6500[0-9]:.*
var bgpCommunity = lazy.Regexp(`^\d+$|^\W*(?:\w+[ :])?[\d.*]+:|^\PL*\d\PL*:\PL+$|^(?i:no-export|no-advertise|local-as|internet|gshut|graceful-shutdown|blackhole|additive|standard|extended|large|both|all)\b`)

func isBGPCommunity(value string) bool { return bgpCommunity().MatchString(value) }

var interfaceName = lazy.Regexp(`^(?i:[a-z]*ethernet|port-channel|loopback|management|vlan|vxlan|tunnel)\d[\d/.]*$`)

// IsNetworkName reports whether a text is an interface's name, an address or a prefix, which a config repeats for reasons of its own.
func IsNetworkName(text string) bool {
	const longest = 50
	if text == "" || len(text) > longest || !strings.ContainsAny(text, digits) {
		return false
	}
	if strings.ContainsAny(text, ".:") {
		address, _, _ := strings.Cut(text, "/")
		if _, err := netip.ParseAddr(address); err == nil {
			return true
		}
	}
	return isDigit(text[len(text)-1]) && interfaceName().MatchString(text)
}

// LooksRandom reports whether a text looks like a generated password, whatever key it is under.
func LooksRandom(text string) bool {
	const shortest, shortestHex = 8, 16
	has := func(is func(rune) bool) bool { return strings.ContainsFunc(text, is) }
	if len(text) < shortest || has(unicode.IsSpace) || !has(unicode.IsDigit) || !has(unicode.IsLetter) ||
		text[0] == '/' || strings.Contains(text, "://") || IsNetworkName(text) {
		return false
	}
	return has(unicode.IsLower) && has(unicode.IsUpper) || strings.ContainsAny(text, "!#$%^&*") ||
		len(text) >= shortestHex && strings.Trim(text, digits+"abcdefABCDEF-") == ""
}
