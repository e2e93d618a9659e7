package cluster

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/klauspost/compress/snappy"
)

// formatVersion is the first byte of all that is stored or sent.
const formatVersion = 1

// sealer turns values into JSON, compressed and encrypted. A value opens only
// under the name that it was sealed for, so none can be moved to another.
type sealer struct{ aead cipher.AEAD }

var errWrongKey = errors.New("it cannot be decrypted; all instances must have the same cluster:key")

func newSealer(secret string) sealer {
	key := sha256.Sum256([]byte("goproxy cluster " + secret))
	block, _ := aes.NewCipher(key[:]) // these fail only on a wrong length or cipher
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer{aead}
}

func (s sealer) seal(name string, v any) ([]byte, error) {
	text, err := json.Marshal(v)
	return s.aead.Seal([]byte{formatVersion}, nil, snappy.Encode(nil, text), []byte(name)), err
}

func (s sealer) open(name string, sealed []byte, v any) error {
	if len(sealed) > 0 && sealed[0] > formatVersion {
		return fmt.Errorf("%s was written by a newer goproxy (format %d; this one reads %d)", name, sealed[0], formatVersion)
	}
	compressed, err := s.aead.Open(nil, nil, sealed[min(1, len(sealed)):], []byte(name))
	if err != nil {
		return fmt.Errorf("%s: %w", name, errWrongKey)
	}
	text, err := snappy.Decode(nil, compressed)
	if err == nil {
		err = json.Unmarshal(text, v)
	}
	return err
}
