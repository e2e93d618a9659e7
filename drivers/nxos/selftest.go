package nxos

import (
	"context"
	"time"

	"goproxy/drivers"
)

func (c conn) SelfTest(string) drivers.SelfTest {
	return drivers.SelfTest{
		Marker: func(word string) drivers.Undoable {
			return drivers.Undoable{Text: "cli alias name " + word + " show clock", Undo: "no cli alias name " + word}
		},
		BadLine:       "goproxy-unknown-command",
		ShortestTimer: minTimer,
		Checks: []drivers.Check{{
			Name: "way to write a file", Optional: true, Otherwise: "A replace is refused, and so is a commit timer.",
			Run: func(context.Context, time.Duration) (string, error) { return "the login has one", c.CheckFiles() },
		}},
	}
}
