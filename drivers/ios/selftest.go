package ios

import (
	"context"
	"errors"
	"time"

	"goproxy/drivers"
)

func (c conn) SelfTest(string) drivers.SelfTest {
	return drivers.SelfTest{
		Marker: func(word string) drivers.Undoable {
			return drivers.Undoable{Text: "alias exec " + word + " show clock", Undo: "no alias exec " + word}
		},
		BadLine:       "goproxy-unknown-command",
		ShortestTimer: time.Minute,
		Checks: []drivers.Check{{
			Name: "archive", Optional: true,
			Otherwise: "A replace, a commit timer and --verify are refused, and so is a change that may cut goproxy off. Configure 'archive' with a 'path'.",
			Run: func(ctx context.Context, _ time.Duration) (string, error) {
				on, err := c.hasArchive(ctx)
				if !on && err == nil {
					err = errors.New("the archive feature is off")
				}
				return "it is on", err
			},
		}},
	}
}
