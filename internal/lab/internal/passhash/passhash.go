// Package passhash checks passwords against the hashes that switches store, and makes cheap look-alikes of those.
package passhash

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/go-crypt/crypt/algorithm/md5crypt"
	"github.com/go-crypt/crypt/algorithm/shacrypt"
	"golang.org/x/crypto/scrypt"
)

// maxRounds lies above passlib's 656,000, and keeps a login from taking minutes.
const maxRounds = 1_000_000

// New returns "$KIND$SALT$DIGEST" with a fresh salt. Kind 6 has the length of SHA-512, and any other that of SHA-256.
// It lacks the cost of a real hash, since a lab checks a password on every request.
func New(kind string, saltLength int, password string) string {
	return salted(kind, rand.Text()[:saltLength], password)
}

// Matches reports whether stored is a hash of password: by [New], by crypt(3) with MD5,
// SHA-256 or SHA-512, or of IOS's type 8 or 9.
func Matches(stored, password string) bool {
	parts := strings.Split(stored, "$")
	if len(parts) < 4 {
		return false
	}
	kind, salt := parts[1], parts[2]
	if stored == salted(kind, salt, password) {
		return true
	}
	switch kind {
	case "1":
		digest, err := md5crypt.Decode(stored)
		return err == nil && digest.Match(password)
	case "5", "6":
		if count, given := strings.CutPrefix(salt, "rounds="); given {
			if rounds, _ := strconv.Atoi(count); rounds > maxRounds {
				return false
			}
		}
		digest, err := shacrypt.Decode(stored)
		return err == nil && digest.Match(password)
	case "8":
		key, err := pbkdf2.Key(sha256.New, password, []byte(salt), 20000, sha256.Size)
		return err == nil && stored == ciscoHash(kind, salt, key)
	case "9":
		key, err := scrypt.Key([]byte(password), []byte(salt), 1<<14, 1, 1, sha256.Size)
		return err == nil && stored == ciscoHash(kind, salt, key)
	}
	return false
}

func ciscoHash(kind, salt string, key []byte) string {
	const alphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	return "$" + kind + "$" + salt + "$" + base64.NewEncoding(alphabet).WithPadding(base64.NoPadding).EncodeToString(key)
}

func salted(kind, salt, password string) string {
	hash := sha256.New()
	if kind == "6" {
		hash = sha512.New()
	}
	hash.Write([]byte(salt + password))
	return "$" + kind + "$" + salt + "$" + strings.ReplaceAll(base64.RawStdEncoding.EncodeToString(hash.Sum(nil)), "+", ".")
}
