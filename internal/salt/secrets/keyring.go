package secrets

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"

	"goproxy/internal/fileio"
	"goproxy/value"
)

const (
	beginKey = "-----BEGIN PGP PRIVATE KEY BLOCK-----"
	endKey   = "-----END PGP PRIVATE KEY BLOCK-----"
	// agentFolder is where GnuPG 2.1 and later keep secret keys, in a format of their own.
	agentFolder = "private-keys-v1.d"
)

// keySource says where the secret keys are: in file, or else in dir.
type keySource struct {
	file, dir, passphrase string
}

// keyring is the secret keys of one source. Nothing changes it once it is loaded.
type keyring struct {
	keys  openpgp.EntityList
	place string // for messages
	fault error  // why some keys may be missing
}

func (s keySource) load(ctx context.Context) (*keyring, error) {
	k := &keyring{}
	if s.file != "" {
		k.place = "gpg_key_file " + s.file
		k.fault = k.addFile(s.file)
	} else {
		k.place = "gpg_keydir " + s.dir
		k.fault = k.addFolder(ctx, s)
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	if len(k.keys) == 0 {
		return nil, k.lacks("a secret key")
	}
	for _, key := range k.keys {
		// A key that stays locked is reported by the first message that needs it.
		_ = key.DecryptPrivateKeys([]byte(s.passphrase))
	}
	return k, nil
}

func (k *keyring) lacks(what string) error {
	if k.fault != nil {
		return fmt.Errorf("%s does not give %s: %w", k.place, what, k.fault)
	}
	return fmt.Errorf("%s does not hold %s", k.place, what)
}

func (k *keyring) addFolder(ctx context.Context, s keySource) (fault error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return fmt.Errorf("%w; set gpg_keydir, or gpg_key_file to an exported key", fileio.WithoutPath(err))
	}
	for _, entry := range entries {
		// Most files here are gpg's own, and no keys.
		if err := k.addFile(filepath.Join(s.dir, entry.Name())); errors.Is(err, fs.ErrPermission) {
			fault = fmt.Errorf("%s: %w", entry.Name(), err)
		}
	}
	if held, err := os.ReadDir(filepath.Join(s.dir, agentFolder)); len(held) == 0 && !errors.Is(err, fs.ErrPermission) {
		return fault
	}
	exported, err := s.export(ctx)
	return cmp.Or(err, k.add(exported), fault) // gpg exports the keys that it can, even if it fails
}

func (k *keyring) addFile(path string) error {
	raw, err := fileio.ReadFile(path, MaxSize)
	if err != nil {
		return err
	}
	text, err := value.DecodeText(raw)
	if err != nil {
		return k.add(raw)
	}
	blocks := strings.Split(text, beginKey)[1:]
	if len(blocks) == 0 {
		return errors.New("it has no PGP PRIVATE KEY BLOCK, as `gpg --armor --export-secret-keys` writes")
	}
	for _, block := range blocks {
		armour, _, _ := strings.Cut(block, endKey)
		if raw, err = dearmour(armour); err != nil {
			return err
		}
		if err := k.add(raw); err != nil {
			return err
		}
	}
	return nil
}

// add takes the secret keys from a binary key ring.
func (k *keyring) add(ring []byte) error {
	keys, err := openpgp.ReadKeyRing(bytes.NewReader(ring))
	for _, key := range keys {
		if key.PrivateKey != nil {
			k.keys = append(k.keys, key)
		}
	}
	return err
}
