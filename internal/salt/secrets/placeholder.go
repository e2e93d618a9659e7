package secrets

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// UsePlaceholders has the store do without the secrets that are not at hand, for a command that loads nothing onto a device.
// It then decrypts nothing and never asks Vault. It must come before the first look-up.
func (s *Store) UsePlaceholders() { s.placeholders = true }

// placeholderFor returns what stands for a gpg block or a URI. It changes with that, but not with how a block is wrapped.
func placeholderFor(source string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(strings.ReplaceAll(source, `\n`, "\n")), "")))
	return fmt.Sprintf("Placeholder%x", sum[:8])
}
