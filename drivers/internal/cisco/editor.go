package cisco

import (
	"context"
	"errors"
	"strings"

	"goproxy/drivers"
)

// This file has the steps of a [drivers.Editor] that are the same on both platforms.

// Typed returns what enters texts at a command line, each from outside any mode.
func Typed(texts [][]drivers.Command) (commands []drivers.Command) {
	for _, text := range texts {
		commands = append(commands, drivers.Command{Text: "configure terminal"})
		commands = append(append(commands, text...), drivers.Command{Text: "end"})
	}
	return commands
}

// Saver is what [SaveConfirmed] needs of a connection.
type Saver interface {
	Save(ctx context.Context) error
	Digest(ctx context.Context) (string, error)
}

// SaveConfirmed saves a change that the device has just confirmed.
func SaveConfirmed(ctx context.Context, c Saver) (drivers.CommitResult, error) {
	switch err := c.Save(ctx); {
	case errors.Is(err, drivers.ErrNotSent):
		return drivers.CommitResult{Applied: true}, errors.New(err.Error()) // the confirmation was
	case err != nil:
		return drivers.CommitResult{Applied: true}, err
	}
	after, _ := c.Digest(ctx) // the commit stands without one
	return drivers.CommitResult{Applied: true, Saved: true, After: after}, nil
}

// Legible returns the words that every terminal shows of a text as they are.
func Legible(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}
