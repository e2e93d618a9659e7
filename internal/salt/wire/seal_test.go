package wire

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"slices"
	"testing"
)

func recordedSecret(t *testing.T) secret {
	t.Helper()
	key, err := parseSecret([]byte(recorded(t).Secret))
	must(t, err)
	return key
}

// plaintext returns what is under the cipher, with its prefix and its padding.
func plaintext(key secret, sealed []byte) []byte {
	text := slices.Clone(sealed[aes.BlockSize : len(sealed)-len(key.mac)])
	cipher.NewCBCDecrypter(key.block(), sealed[:aes.BlockSize]).CryptBlocks(text, text)
	return text
}

func TestSealsAreSalts(t *testing.T) {
	key := recordedSecret(t)
	for _, want := range recorded(t).Sealed {
		packed, err := key.open(want.Hex, want.Nonce)
		must(t, err)
		v, err := Unpack(packed)
		must(t, err)
		check[any](t, "opened", v, want.Text)

		ours := key.seal(append([]byte(want.Nonce), packed...))
		check(t, "plaintext", plaintext(key, ours), plaintext(key, want.Hex))
		_, err = key.open(ours, want.Nonce)
		must(t, err)
	}
}

func TestSealsNeverRepeat(t *testing.T) {
	if key := recordedSecret(t); bytes.Equal(key.seal(nil), key.seal(nil)) {
		t.Error("two seals have one initial vector")
	}
}

func TestDamagedSealsDoNotOpen(t *testing.T) {
	key := recordedSecret(t)
	sealed := key.seal([]byte("load"))
	for i := range sealed {
		flipped := slices.Clone(sealed)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, sealed[:i]} {
			if _, err := key.open(damaged, ""); !errors.Is(err, ErrStale) {
				t.Errorf("damaged at %d: got %v", i, err)
			}
		}
	}
	_, err := key.open(sealed, newNonce())
	checkError(t, "another nonce", err, "not to this request")
	for _, length := range []int{0, 16, 31, 32, 33} {
		junk := make([]byte, length)
		if _, err := key.open(append(junk, key.tag(junk)...), ""); err == nil || errors.Is(err, ErrStale) {
			t.Errorf("%d bytes of junk with the right tag: got %v", length, err)
		}
	}
	_, err = parseSecret([]byte("c2hvcnQ="))
	checkError(t, "a short key", err, "a key of an unknown kind")
}
