package wire

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"goproxy/internal/statedir"
	"goproxy/value"
)

// The files in a minion's pki_dir, by Salt's names.
const (
	privateFile = "minion.pem"
	publicFile  = "minion.pub"
	pinFile     = "minion_master.pub"
)

// Keys are a minion's key pair, in the files where Salt keeps it.
type Keys struct {
	dir     string
	private *rsa.PrivateKey
	public  string // as its file has it: old masters compare the text
	token   value.Bytes
}

// LoadKeys reads the key pair in dir, or makes one of so many bits if there is none.
func LoadKeys(dir string, bits int) (*Keys, error) {
	text, err := readOrCreate(filepath.Join(dir, privateFile), 0o400, func() ([]byte, error) {
		// A new key would only be denied. The order is that in which a racer writes them.
		if exists(filepath.Join(dir, publicFile)) && !exists(filepath.Join(dir, privateFile)) {
			return nil, fmt.Errorf("%s is missing; restore it, or delete %s to have a new pair made", filepath.Join(dir, privateFile), publicFile)
		}
		key, err := rsa.GenerateKey(rand.Reader, bits)
		if err != nil {
			return nil, err
		}
		return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), nil
	})
	if err != nil {
		return nil, err
	}
	k := &Keys{dir: dir}
	if k.private, err = parsePrivate(text); err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, privateFile), err)
	}
	k.token = value.Bytes(signX931(k.private, "salt"))
	return k, k.loadPublic()
}

func (k *Keys) loadPublic() (err error) {
	der, err := x509.MarshalPKIXPublicKey(&k.private.PublicKey)
	if err != nil {
		return err
	}
	path, derived := filepath.Join(k.dir, publicFile), pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})
	if k.public, err = readOrCreate(path, 0o644, func() ([]byte, error) { return derived, nil }); err != nil {
		k.public = string(derived) // the private key may be mounted alone, read-only
	}
	if key, err := parsePublic(k.public); err != nil || !key.Equal(&k.private.PublicKey) {
		return fmt.Errorf("%s is not the public half of %s", path, privateFile)
	}
	return nil
}

func parsePrivate(text string) (*rsa.PrivateKey, error) {
	if block, _ := pem.Decode([]byte(text)); block != nil {
		if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
			return key, nil
		}
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(*rsa.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, errors.New("it holds no RSA private key in PEM form, without a passphrase")
}

func parsePublic(text string) (*rsa.PublicKey, error) {
	if block, _ := pem.Decode([]byte(text)); block != nil {
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
		if key, ok := parsed.(*rsa.PublicKey); ok {
			return key, nil
		}
	}
	return nil, errors.New("it holds no RSA public key in PEM form")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// readText returns a file as Python reads it, with plain line ends.
func readText(path string) (string, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, err := value.DecodeText(raw)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), nil
}

// readOrCreate returns a file's text, having made the file if there was none. Of
// several processes that race, all get the same.
func readOrCreate(path string, mode fs.FileMode, content func() ([]byte, error)) (string, error) {
	if text, err := readText(path); !errors.Is(err, fs.ErrNotExist) {
		return text, err
	}
	raw, err := content()
	if err == nil {
		err = statedir.Create(path, raw, mode)
	}
	if err != nil {
		return "", err
	}
	return readText(path)
}
