package wire

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"slices"
)

// secret is one of Salt's symmetric keys: AES-192-CBC, and then HMAC-SHA256.
type secret struct {
	cipher [24]byte
	mac    [32]byte
}

// sealedPrefix starts every plaintext. It is a relic: what follows is msgpack.
const sealedPrefix = "pickle::"

var errUnreadable = errors.New("the master sent a message that cannot be decrypted")

func parseSecret(text []byte) (s secret, err error) {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil || len(raw) != len(s.cipher)+len(s.mac) {
		return s, errors.New("the master sent a key of an unknown kind")
	}
	copy(s.mac[:], raw[copy(s.cipher[:], raw):])
	return s, nil
}

func (s secret) block() cipher.Block {
	block, _ := aes.NewCipher(s.cipher[:]) // it fails only on a wrong length
	return block
}

func (s secret) tag(data []byte) []byte {
	mac := hmac.New(sha256.New, s.mac[:])
	mac.Write(data)
	return mac.Sum(nil)
}

func (s secret) seal(packed []byte) []byte {
	padding := aes.BlockSize - (len(sealedPrefix)+len(packed))%aes.BlockSize
	sealed := slices.Concat(make([]byte, aes.BlockSize), []byte(sealedPrefix), packed, bytes.Repeat([]byte{byte(padding)}, padding))
	iv, text := sealed[:aes.BlockSize], sealed[aes.BlockSize:]
	rand.Read(iv)
	cipher.NewCBCEncrypter(s.block(), iv).CryptBlocks(text, text)
	return append(sealed, s.tag(sealed)...)
}

// open returns what was sealed after the nonce, which may be empty. It returns
// [ErrStale] for what was not sealed with this key.
func (s secret) open(sealed []byte, nonce string) ([]byte, error) {
	end := len(sealed) - sha256.Size
	if end < 0 || !hmac.Equal(sealed[end:], s.tag(sealed[:end])) {
		return nil, ErrStale
	}
	if end < 2*aes.BlockSize || end%aes.BlockSize != 0 {
		return nil, errUnreadable
	}
	text := make([]byte, end-aes.BlockSize)
	cipher.NewCBCDecrypter(s.block(), sealed[:aes.BlockSize]).CryptBlocks(text, sealed[aes.BlockSize:end])
	padding := int(text[len(text)-1])
	if padding < 1 || padding > aes.BlockSize {
		return nil, errUnreadable
	}
	packed, ok := bytes.CutPrefix(text[:len(text)-padding], []byte(sealedPrefix+nonce))
	if !ok {
		return nil, errors.New("the master's reply is not to this request")
	}
	return packed, nil
}
