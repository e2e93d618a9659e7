package wire

import (
	"bytes"
	"crypto"
	"crypto/rsa"
	_ "crypto/sha1" // Salt's default, for crypto.SHA1
	"math/big"
	"slices"
	"strings"
)

// Algorithms are the hashes that go with RSA, by the last part of Salt's names for them.
type Algorithms struct {
	Encryption, Signing Hash
}

// Hash is "SHA1" or "SHA224". Empty means the first, which is all that old masters have.
type Hash string

const (
	encryptionPrefix = "OAEP-"
	signingPrefix    = "PKCS1v15-"
)

func (h Hash) function() crypto.Hash {
	if h == "SHA224" {
		return crypto.SHA224
	}
	return crypto.SHA1
}

func (h Hash) name(prefix string) string {
	return prefix + strings.ReplaceAll(h.function().String(), "-", "")
}

func (h Hash) sum(data []byte) []byte {
	hash := h.function().New()
	hash.Write(data)
	return hash.Sum(nil)
}

func (h Hash) verifies(key *rsa.PublicKey, data, signature []byte) bool {
	return rsa.VerifyPKCS1v15(key, h.function(), h.sum(data), signature) == nil
}

func (h Hash) sign(key *rsa.PrivateKey, data []byte) ([]byte, error) {
	return rsa.SignPKCS1v15(nil, key, h.function(), h.sum(data))
}

// decryptSecret returns a symmetric key that was encrypted to us.
func (h Hash) decryptSecret(key *rsa.PrivateKey, encrypted any) (secret, error) {
	text, err := rsa.DecryptOAEP(h.function().New(), nil, key, Raw(encrypted), nil)
	if err != nil {
		return secret{}, errUnreadable
	}
	return parseSecret(text)
}

// signX931 signs a short message as ANSI X9.31 does, which Go's library lacks.
// It does not take constant time, so it must not be run at a peer's request.
func signX931(key *rsa.PrivateKey, message string) []byte {
	filler := bytes.Repeat([]byte{0xBB}, key.Size()-len(message)-3)
	block := new(big.Int).SetBytes(slices.Concat([]byte{0x6B}, filler, []byte{0xBA}, []byte(message), []byte{0xCC}))
	signature := block.Exp(block, key.D, key.N)
	if mirror := new(big.Int).Sub(key.N, signature); mirror.Cmp(signature) < 0 {
		signature = mirror
	}
	return signature.FillBytes(make([]byte, key.Size()))
}
