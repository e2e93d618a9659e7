package data

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
)

// Digest returns, in hexadecimal, a hash that Salt knows by name, such as "sha256".
func Digest(algorithm string, content []byte) (string, error) {
	newHash, err := Hash(algorithm)
	if err != nil {
		return "", err
	}
	h := newHash()
	h.Write(content)
	return hex.EncodeToString(h.Sum(nil)), nil
}

// Hash returns a hash by its name in Python, such as sha256.
func Hash(algorithm string) (func() hash.Hash, error) {
	newHash, ok := map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224,
		"sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	}[algorithm]
	if !ok {
		return nil, fmt.Errorf("there is no hash named %q", algorithm)
	}
	return newHash, nil
}

// HMAC returns that of a message.
func HMAC(newHash func() hash.Hash, key, message string) []byte {
	mac := hmac.New(newHash, []byte(key))
	mac.Write([]byte(message))
	return mac.Sum(nil)
}
