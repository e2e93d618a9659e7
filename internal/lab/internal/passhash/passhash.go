// Package passhash makes hashes that look like those of crypt(3). They lack its cost, since a lab checks a password on every request.
package passhash

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"strings"
)

// New returns "$KIND$SALT$DIGEST" with a fresh salt. Kind 6 has the length of SHA-512, and any other that of SHA-256.
func New(kind string, saltLength int, password string) string {
	return salted(kind, rand.Text()[:saltLength], password)
}

// Matches reports whether stored is what [New] made of password.
func Matches(stored, password string) bool {
	parts := strings.Split(stored, "$")
	return len(parts) == 4 && stored == salted(parts[1], parts[2], password)
}

func salted(kind, salt, password string) string {
	hash := sha256.New()
	if kind == "6" {
		hash = sha512.New()
	}
	hash.Write([]byte(salt + password))
	return "$" + kind + "$" + salt + "$" + strings.ReplaceAll(base64.RawStdEncoding.EncodeToString(hash.Sum(nil)), "+", ".")
}
