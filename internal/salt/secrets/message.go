package secrets

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"goproxy/internal/fileio"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

// dearmour decodes what stands between a BEGIN and an END line. Unlike the
// library's decoder it takes what gpg takes from YAML files: indented lines, and
// no blank line after the headers.
func dearmour(armour string) ([]byte, error) {
	const checksumLength = len("=AAAA") // the message has a stronger check of its own
	var encoded strings.Builder
	for line := range strings.Lines(armour) {
		if strings.Contains(line, ":") {
			continue // a header
		}
		for word := range strings.FieldsSeq(line) {
			if len(word) != checksumLength || word[0] != '=' {
				encoded.WriteString(word)
			}
		}
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded.String())
	if err != nil || len(decoded) == 0 {
		return nil, errors.New("it is damaged: its lines are not base64")
	}
	return decoded, nil
}

func (k *keyring) decrypt(message []byte) (string, error) {
	details, err := openpgp.ReadMessage(bytes.NewReader(message), k.keys, nil, nil)
	if errors.Is(err, pgperrors.ErrKeyIncorrect) {
		return "", k.explainNoKey(recipients(message))
	}
	if err != nil {
		return "", fmt.Errorf("it is damaged: %w", err)
	}
	plain, err := fileio.ReadAll(details.UnverifiedBody, MaxSize)
	if err != nil {
		return "", fmt.Errorf("it is damaged or too large: %w", err)
	}
	if strings.Trim(string(plain), "\n") == "" {
		return "", errors.New("it holds an empty text")
	}
	return string(plain), nil
}

// explainNoKey explains why no key opened a message for these key ids.
func (k *keyring) explainNoKey(ids []uint64) error {
	if len(ids) == 0 {
		return errors.New("it is encrypted with a passphrase, and not for a key")
	}
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = fmt.Sprintf("%016X", id)
		for _, key := range k.keys.KeysById(id) {
			switch {
			case key.PrivateKey == nil || key.PrivateKey.Dummy():
			case key.PrivateKey.Encrypted:
				return fmt.Errorf("the key %s is locked, and gpg_passphrase is missing or wrong", names[i])
			default:
				return fmt.Errorf("it is damaged: the key %s, for which it is meant, does not open it", names[i])
			}
		}
	}
	return k.lacks("the secret key " + strings.Join(names, " or "))
}

// recipients returns the ids of the keys that a message is encrypted for.
func recipients(message []byte) (ids []uint64) {
	for packets := io.Reader(bytes.NewReader(message)); ; {
		next, _ := packet.Read(packets)
		key, ok := next.(*packet.EncryptedKey)
		if !ok {
			return ids
		}
		ids = append(ids, key.KeyId)
	}
}
