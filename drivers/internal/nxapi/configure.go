package nxapi

import (
	"context"
	"errors"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/cisco"
)

// maxBatch is how many config lines go into one request, so that it ends well within a timeout.
const maxBatch = 500

// Configure enters texts, each from outside any mode, and stops at a line that is refused.
//
// It asks the switch to stop there, and does not count on that: a request ends
// with any line that opens a mode, and the next one enters that mode again. So no
// line is ever sent behind an opener that the switch has not accepted.
func (c *Client) Configure(ctx context.Context, texts [][]drivers.Command) error {
	started := false
	for _, text := range texts {
		for _, batch := range batches(withJobsOpened(text)) {
			_, err := c.send(ctx, batch, drivers.JSON, "stop-on-error")
			if started && errors.Is(err, drivers.ErrNotSent) {
				return errors.New(err.Error()) // the requests before it were
			}
			if err != nil {
				return err
			}
			started = true
		}
	}
	return nil
}

// withJobsOpened gives the body of each job as lines of its mode, so that they too wait for their opener.
func withJobsOpened(text []drivers.Command) (lines []drivers.Command) {
	for _, command := range text {
		if cisco.FormOf(command.Text) != cisco.Job {
			lines = append(lines, command)
			continue
		}
		lines = append(lines, drivers.Command{Text: command.Text, Line: command.Line})
		for line := range strings.Lines(command.Body) {
			lines = append(lines, drivers.Command{Text: strings.TrimSpace(line), Line: command.Line, Depth: 1})
		}
		lines = append(lines, drivers.Command{Text: "exit", Line: command.Line})
	}
	return lines
}

func batches(text []drivers.Command) (all [][]drivers.Command) {
	var path, batch []drivers.Command
	for i, command := range text {
		batch = append(batch, command)
		path = append(path[:min(command.Depth, len(path))], command)
		if i == len(text)-1 {
			return append(all, batch)
		}
		// An exit stays behind the lines of the mode that it leaves, or behind that mode's opener.
		next := text[i+1]
		if next.Depth > command.Depth || len(batch) >= maxBatch && !cisco.IsExit(next) {
			all, batch = append(all, batch), slices.Clone(path[:min(next.Depth, len(path))])
		} else if cisco.IsExit(next) && !cisco.IsExit(command) && next.Depth == command.Depth {
			all, batch = append(all, batch), slices.Clone(path)
		}
	}
	return all
}
