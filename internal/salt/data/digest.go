package data

import (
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
	newHash, ok := map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224,
		"sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	}[algorithm]
	if !ok {
		return "", fmt.Errorf("there is no hash named %q", algorithm)
	}
	h := newHash()
	h.Write(content)
	return hex.EncodeToString(h.Sum(nil)), nil
}
