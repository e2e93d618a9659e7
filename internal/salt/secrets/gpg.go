package secrets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/data"
	"goproxy/value"
)

const (
	beginMessage = "-----BEGIN PGP MESSAGE-----"
	endMessage   = "-----END PGP MESSAGE-----"
)

// BlockError reports a gpg block that cannot be decrypted.
type BlockError struct {
	Line int // where the block starts in its text, from 1
	Err  error
}

func (e *BlockError) Error() string { return "the gpg block cannot be decrypted: " + e.Err.Error() }
func (e *BlockError) Unwrap() error { return e.Err }

// Plaintext is a text whose gpg blocks have been decrypted.
type Plaintext struct {
	Text   string
	blocks []blockLines
}

// blockLines holds the lines on which a block started and ended, and on which its plaintext ends.
type blockLines struct{ start, end, plainEnd int }

// SourceLine returns the line of the encrypted text that gave a line of Text.
func (p Plaintext) SourceLine(line int) int {
	shift := 0
	for _, block := range p.blocks {
		if line <= block.plainEnd {
			return min(line+shift, block.start)
		}
		shift = block.end - block.plainEnd
	}
	return line + shift
}

// DecryptText replaces each gpg block in a text that may yet be read as YAML or
// JSON, so it also masks the values that a block would give. The error is a
// [*BlockError].
func (a Access) DecryptText(ctx context.Context, text string) (Plaintext, error) {
	return a.replaceBlocks(ctx, text, a.addSourceSecrets)
}

// replaceBlocks decrypts a text. As in Salt, one that has a block loses its trailing newlines.
func (a Access) replaceBlocks(ctx context.Context, text string, addSecret func(string)) (Plaintext, error) {
	if !strings.Contains(text, beginMessage) {
		return Plaintext{Text: text}, nil
	}
	var (
		out    strings.Builder
		blocks []blockLines
		last   = blockLines{end: 1, plainEnd: 1}
	)
	for {
		before, rest, found := strings.Cut(text, beginMessage)
		if out.WriteString(before); !found {
			return Plaintext{Text: strings.TrimRight(out.String(), "\n"), blocks: blocks}, nil
		}
		start := last.end + lineEnds(before)
		armour, after, closed := strings.Cut(rest, endMessage)
		if !closed {
			return Plaintext{}, &BlockError{start, errors.New("it has no line " + endMessage)}
		}
		plain, err := a.decryptBlock(ctx, armour)
		if err == nil && out.Len()+len(plain) > value.MaxText {
			err = &value.LimitError{Limit: "size of a decrypted text in bytes", Max: value.MaxText}
		}
		if err != nil {
			return Plaintext{}, &BlockError{start, err}
		}
		addSecret(plain)
		out.WriteString(plain)
		last = blockLines{start, start + lineEnds(armour), last.plainEnd + lineEnds(before) + lineEnds(plain)}
		blocks, text = append(blocks, last), after
	}
}

func lineEnds(text string) int { return strings.Count(text, "\n") }

// Decrypt replaces the gpg blocks in every text of v, which it changes in place.
// With translateNewlines, `\n` in any text becomes a newline; within a block it
// always does. An error below the top of v is a [*PathError].
func (a Access) Decrypt(ctx context.Context, v any, translateNewlines bool) (any, error) {
	return a.decryptAt(ctx, v, nil, translateNewlines)
}

func (a Access) decryptAt(ctx context.Context, v any, path []any, translateNewlines bool) (any, error) {
	return replaceScalars(v, path, func(scalar any) (any, error) {
		if raw, ok := scalar.(value.Bytes); ok {
			scalar = string(raw)
		}
		text, ok := scalar.(string)
		if !ok {
			return scalar, nil
		}
		if translateNewlines {
			text = strings.ReplaceAll(text, `\n`, "\n")
		}
		plain, err := a.replaceBlocks(ctx, text, a.addSecret)
		return value.TextOrBytes(plain.Text), err
	})
}

// DecryptPillar decrypts, in place, the parts of a compiled pillar that the
// setting decrypt_pillar names. It skips those that the pillar lacks.
func (a Access) DecryptPillar(ctx context.Context, cfg *config.Config, pillar *value.Dict) error {
	var faults []error
	for _, steps := range cfg.DecryptPillar {
		parent, key := pillar, steps[len(steps)-1]
		for _, step := range steps[:len(steps)-1] {
			parent, _ = parent.Get(step).(*value.Dict)
		}
		part := parent.Get(key)
		if part == nil {
			continue
		}
		if plain, err := a.decryptAt(ctx, part, []any{strings.Join(steps, data.Delimiter)}, false); err != nil {
			faults = append(faults, fmt.Errorf("decrypt_pillar: %w", err))
		} else {
			parent.Set(key, plain)
		}
	}
	return errors.Join(faults...)
}

func (a Access) decryptBlock(ctx context.Context, armour string) (string, error) {
	s := a.store
	if s.placeholders {
		return placeholderFor(armour), nil
	}
	if known := s.plaintexts.Cached(armour); known != nil {
		return *known, nil
	}
	// The passphrase may need a block of its own, so it is found before the cache is locked.
	source, err := a.keySource(ctx)
	if err != nil {
		return "", err
	}
	// Without the clone, the cache would keep the whole text that the block was cut from.
	return s.plaintexts.Get(ctx, strings.Clone(armour), func() (string, error) {
		message, err := dearmour(strings.ReplaceAll(armour, `\n`, "\n"))
		if err != nil {
			return "", err
		}
		keys, err := s.keyrings.Get(ctx, source, func() (*keyring, error) { return source.load(ctx) })
		if err != nil {
			return "", err
		}
		return keys.decrypt(message)
	})
}

func (a Access) keySource(ctx context.Context) (keySource, error) {
	dir, dirErr := a.setting(ctx, "gpg_keydir")
	file, fileErr := a.setting(ctx, "gpg_key_file")
	passphrase, passphraseErr := a.setting(ctx, "gpg_passphrase")
	source := keySource{passphrase: value.Text(passphrase)}
	if value.Text(file) != "" {
		source.file = a.store.path(value.Text(file))
	} else {
		source.dir = a.store.path(cmp.Or(value.Text(dir), "gpgkeys"))
	}
	return source, cmp.Or(dirErr, fileErr, passphraseErr)
}
