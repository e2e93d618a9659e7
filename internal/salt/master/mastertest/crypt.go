package mastertest

import (
	"bytes"
	"crypto"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	_ "crypto/sha1" // Salt's default
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"goproxy/internal/salt/wire"
	"goproxy/internal/testkit"
	"goproxy/value"
)

// keyBits is just enough to carry a symmetric key under SHA-224, and so is quick.
const keyBits = 1280

// The keys that all tests of a process share, since making one is slow.
var (
	MasterKey = sync.OnceValue(newKey)
	MinionKey = sync.OnceValue(newKey)
	OtherKey  = sync.OnceValue(newKey)
)

func newKey() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, keyBits)) }

// must is for what fails only if this package, or the test, is wrong.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// PublicPEM returns the text of a key's .pub file.
func PublicPEM(key *rsa.PrivateKey) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(&key.PublicKey))}))
}

// WriteKeys puts [MinionKey] in a pki_dir, as salt-proxy would have left it.
func WriteKeys(t testing.TB, dir string) {
	t.Helper()
	private := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(MinionKey())})
	testkit.Must(t, os.MkdirAll(dir, 0o700))
	testkit.WriteFile(t, filepath.Join(dir, "minion.pem"), string(private))
	testkit.WriteFile(t, filepath.Join(dir, "minion.pub"), PublicPEM(MinionKey()))
}

func parsePublic(text string) *rsa.PublicKey {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil
	}
	parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
	key, _ := parsed.(*rsa.PublicKey)
	return key
}

// hashOf returns the hash in an algorithm's name, such as "OAEP-SHA224".
func hashOf(algorithm any) crypto.Hash {
	if strings.HasSuffix(value.Str(algorithm), "SHA224") {
		return crypto.SHA224
	}
	return crypto.SHA1
}

func sign(key *rsa.PrivateKey, algorithm any, data []byte) value.Bytes {
	digest := hashOf(algorithm).New()
	digest.Write(data)
	return value.Bytes(must(rsa.SignPKCS1v15(nil, key, hashOf(algorithm), digest.Sum(nil))))
}

// isToken reports whether token is the X9.31 signature of "salt" by a key.
func isToken(key *rsa.PublicKey, token any) bool {
	block := new(big.Int).SetBytes(wire.Raw(token))
	if block.Exp(block, big.NewInt(int64(key.E)), key.N); block.Bit(0) == 1 {
		block.Sub(key.N, block)
	}
	return string(block.Bytes()) == "\x6b"+strings.Repeat("\xbb", key.Size()-7)+"\xbasalt\xcc"
}

// secret is a key for AES-192, and then one for HMAC.
type secret [24 + sha256.Size]byte

const marker = "pickle::"

func newSecret() (s secret) {
	rand.Read(s[:])
	return s
}

func (s secret) encryptTo(key *rsa.PublicKey, algorithm any) value.Bytes {
	return value.Bytes(must(rsa.EncryptOAEP(hashOf(algorithm).New(), rand.Reader, key, base64.StdEncoding.AppendEncode(nil, s[:]), nil)))
}

func (s secret) mac(data []byte) []byte {
	mac := hmac.New(sha256.New, s[24:])
	mac.Write(data)
	return mac.Sum(nil)
}

func (s secret) seal(nonce string, v any) value.Bytes {
	iv := []byte(rand.Text()[:aes.BlockSize])
	text := append([]byte(marker+nonce), pack(v)...)
	padding := aes.BlockSize - len(text)%aes.BlockSize
	text = append(text, bytes.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(must(aes.NewCipher(s[:24])), iv).CryptBlocks(text, text)
	return value.Bytes(slices.Concat(iv, text, s.mac(slices.Concat(iv, text))))
}

// open returns nil for what was not sealed with this key.
func (s secret) open(sealed any) *value.Dict {
	raw := wire.Raw(sealed)
	end := len(raw) - sha256.Size
	if end < 2*aes.BlockSize || !hmac.Equal(raw[end:], s.mac(raw[:end])) {
		return nil
	}
	text := raw[aes.BlockSize:end]
	cipher.NewCBCDecrypter(must(aes.NewCipher(s[:24])), raw[:aes.BlockSize]).CryptBlocks(text, text)
	packed, marked := bytes.CutPrefix(text[:len(text)-int(text[len(text)-1])], []byte(marker))
	if !marked {
		return nil
	}
	return unpack(packed)
}

func pack(v any) []byte { return must(wire.Pack(v)) }

// unpack returns nil for what is not a map.
func unpack(packed []byte) *value.Dict {
	v, _ := wire.Unpack(packed)
	return dictOf(v)
}

func dictOf(v any) *value.Dict {
	dict, _ := v.(*value.Dict)
	return dict
}
