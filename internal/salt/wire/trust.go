package wire

import (
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"goproxy/value"
)

// Trust says which master to believe. By default that is the one whose key is
// pinned beside the minion's own, or else the first that accepts it.
type Trust struct {
	// Finger, if it is set, is the fingerprint that the master's key must have.
	Finger string
	// SigningKey, if it is set, names a file beside the minion's keys. Any master
	// whose key has been signed with it is believed, in place of the pinned one.
	SigningKey string
}

// Fingerprint returns what salt-key prints for a key in PEM form.
func Fingerprint(text string) string {
	digest := sha256.New()
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "-----") {
			fmt.Fprintln(digest, line)
		}
	}
	return strings.ReplaceAll(fmt.Sprintf("% x", digest.Sum(nil)), " ", ":")
}

func untrusted(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUntrusted, fmt.Sprintf(format, args...))
}

// pinned returns the key that the master must have, or nil if it may have any.
func (m *Minion) pinned() (*rsa.PublicKey, error) {
	path := filepath.Join(m.Keys.dir, pinFile)
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) || m.Trust.SigningKey != "" {
		return nil, nil
	}
	var key *rsa.PublicKey
	if err == nil {
		key, err = parsePublic(text)
	}
	if err != nil {
		return nil, untrusted("%s: %v", path, err)
	}
	return key, nil
}

func (m *Minion) notPinnedError() error {
	return untrusted("its key is not the one in %s; if the master's key was changed on purpose, delete that file", filepath.Join(m.Keys.dir, pinFile))
}

// verifyMasterKey checks the key in an acceptance against the fingerprint and the signing key.
func (m *Minion) verifyMasterKey(acceptance *value.Dict) (*rsa.PublicKey, error) {
	text := string(Raw(acceptance.Get("pub_key")))
	key, err := parsePublic(text)
	if err != nil {
		return nil, untrusted("it sent no key")
	}
	if finger := Fingerprint(text); m.Trust.Finger != "" && !strings.EqualFold(finger, m.Trust.Finger) {
		return nil, untrusted("its key has the fingerprint %s, which is not master_finger", finger)
	}
	if m.Trust.SigningKey == "" {
		return key, nil
	}
	path := filepath.Join(m.Keys.dir, m.Trust.SigningKey)
	signerText, err := readText(path)
	if err != nil {
		return nil, untrusted("%v", err)
	}
	signer, err := parsePublic(signerText)
	if err != nil {
		return nil, untrusted("%s: %v", path, err)
	}
	signature, _ := base64.StdEncoding.AppendDecode(nil, Raw(acceptance.Get("pub_sig"))) // a damaged one does not verify
	if !m.Signing.verifies(signer, []byte(text), signature) {
		return nil, untrusted("its key is not signed with %s", path)
	}
	return key, nil
}

// pin remembers a master's key, unless one is pinned already, which it must then be.
func (m *Minion) pin(acceptance *value.Dict, key *rsa.PublicKey) error {
	if m.Trust.SigningKey != "" {
		return nil
	}
	text, err := readOrCreate(filepath.Join(m.Keys.dir, pinFile), 0o644, func() ([]byte, error) { return Raw(acceptance.Get("pub_key")), nil })
	switch pinned, _ := parsePublic(text); {
	case err != nil && m.Trust.Finger != "": // that does as well, in a read-only folder
		return nil
	case err != nil:
		return untrusted("its key cannot be pinned (%v); make pki_dir writable, or set master_finger", err)
	case pinned == nil || !pinned.Equal(key):
		return m.notPinnedError()
	}
	return nil
}
