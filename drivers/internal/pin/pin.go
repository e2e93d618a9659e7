// Package pin holds a peer to one certificate or key: the one whose SHA-256
// fingerprint the user wrote down, or the one that it showed first.
package pin

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"goproxy/drivers/internal/options"
	"goproxy/internal/statedir"
)

// FirstUse stands in place of a fingerprint, to pin whatever the peer shows first.
const FirstUse = "first-use"

const recordVersion = 1

// Kind is what is pinned.
type Kind string

// The kinds of pin.
const (
	Certificate Kind = "certificate"
	HostKey     Kind = "host key"
)

type digest = [sha256.Size]byte

// Fingerprint returns that of a certificate as OpenSSL prints it, and that of a
// host key as OpenSSH does.
func (k Kind) Fingerprint(raw []byte) string { return k.format(sha256.Sum256(raw)) }

func (k Kind) format(sum digest) string {
	if k == HostKey {
		return "SHA256:" + base64.RawStdEncoding.EncodeToString(sum[:])
	}
	return strings.ReplaceAll(fmt.Sprintf("% X", sum), " ", ":")
}

// Pin is the rule for one peer. It is comparable, and its zero value is not set.
type Pin struct {
	kind     Kind
	option   string
	want     digest
	firstUse bool
	stateDir string
	address  string
}

type record struct {
	Fingerprint string `json:"fingerprint"`
}

// Read returns the pin that an option sets for the peer at address.
func Read(opts *options.Reader, option string, kind Kind, address string) Pin {
	text := strings.TrimSpace(opts.Verbatim(option))
	if text == "" {
		return Pin{}
	}
	p := Pin{kind: kind, option: option, firstUse: text == FirstUse, stateDir: opts.StateDir(), address: address}
	var valid bool
	switch p.want, valid = parse(text); {
	case p.firstUse && p.stateDir == "":
		opts.Refuse(option, errors.New(FirstUse+" needs a state folder"))
	case !p.firstUse && !valid:
		opts.Refuse(option, errors.New("must be "+FirstUse+" or a SHA-256 fingerprint: 64 hex digits, or SHA256: and 43 characters"))
	}
	return p
}

// OnFirstUse returns a pin like that of [FirstUse], or none if there is no state folder.
func OnFirstUse(opts *options.Reader, kind Kind, address string) Pin {
	if opts.StateDir() == "" {
		return Pin{}
	}
	return Pin{kind: kind, firstUse: true, stateDir: opts.StateDir(), address: address}
}

// parse reads hex, with or without separators, and base64, after the label that a tool may print.
func parse(text string) (digest, bool) {
	for _, label := range []string{"sha256", "sha-256", "fingerprint"} {
		if len(text) > len(label) && strings.EqualFold(text[:len(label)], label) {
			text = strings.TrimLeft(text[len(label):], " :=")
		}
	}
	raw, err := hex.DecodeString(strings.NewReplacer(":", "", " ", "", "-", "").Replace(text))
	if err != nil {
		raw, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	}
	if err != nil || len(raw) != sha256.Size {
		return digest{}, false
	}
	return digest(raw), true
}

// IsSet reports whether the user asked for a pin.
func (p Pin) IsSet() bool { return p.kind != "" }

// Check refuses any certificate or key but the pinned one.
func (p Pin) Check(raw []byte) error {
	got := sha256.Sum256(raw)
	if p.firstUse {
		return p.checkFirstUse(got)
	}
	if got != p.want {
		return fmt.Errorf("its %s has the fingerprint %s, but optional_args:%s is %s", p.kind, p.kind.format(got), p.option, p.kind.format(p.want))
	}
	return nil
}

func (p Pin) checkFirstUse(got digest) error {
	folder := "pinned-" + strings.ReplaceAll(string(p.kind), " ", "-") + "s"
	place := statedir.Open[record](p.stateDir, folder, p.address, recordVersion)
	stored, found, err := place.Read()
	if err == nil && !found {
		stored, err = place.Create(record{Fingerprint: p.kind.format(got)})
	}
	if err != nil {
		return fmt.Errorf("cannot pin its %s: %w", p.kind, err)
	}
	if want, _ := parse(stored.Fingerprint); got != want {
		return fmt.Errorf("its %s has changed: the fingerprint is %s, and was %s on first use; if you know why, delete %s",
			p.kind, p.kind.format(got), stored.Fingerprint, place.Path())
	}
	return nil
}
