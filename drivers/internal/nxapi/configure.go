package nxapi

import (
	"context"
	"errors"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/cisco"
	"goproxy/drivers/internal/parse"
)

// maxBatch is how many config lines go into one request, so that it ends well within a timeout.
const maxBatch = 500

const stopOnError = "stop-on-error"

// Configure enters texts, each from outside any mode, and stops at a line that is refused.
// What else the switch prints about a line goes to [drivers.Warn].
//
// It asks the switch to stop there, and does not count on that: a request ends
// with any line that opens a mode, and the next one enters that mode again. So no
// line is ever sent behind an opener that the switch has not accepted.
func (c *Client) Configure(ctx context.Context, texts [][]drivers.Command) error {
	started := false
	for _, text := range texts {
		all := batches(withJobsOpened(text))
		for i, batch := range all {
			warnings, err := c.configure(ctx, batch)
			if last := len(batch) - 1; err == nil && i < len(all)-1 && slices.Contains(all[i+1], batch[last]) && warnings[last] != "" {
				started, err = true, c.checkOpened(ctx, batch, warnings[last])
			}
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

// configure makes one request, and returns the warning about each line, or "".
func (c *Client) configure(ctx context.Context, batch []drivers.Command) ([]string, error) {
	outputs, err := c.send(ctx, batch, drivers.JSON, stopOnError)
	var inherited []string // by depth: if an opener was refused after all, its lines are elsewhere
	for i, output := range outputs {
		command := batch[i]
		outputs[i] = cisco.Remarks(output)
		if slices.ContainsFunc(strings.Split(outputs[i], "\n"), cisco.IsRefusal) {
			return nil, refusal(command, outputs[i])
		}
		inherited = append(inherited[:min(command.Depth, len(inherited))], outputs[i])
		if text := strings.TrimSpace(strings.Join(inherited, "\n")); text != "" {
			drivers.Warn(ctx, drivers.Warning{Command: command, Text: text})
		}
	}
	return outputs, err
}

// checkOpened refuses the opener that ends a batch if its warning was a refusal. NX-API shows no prompt, so the config must tell.
func (c *Client) checkOpened(ctx context.Context, batch []drivers.Command, warning string) error {
	opener := batch[len(batch)-1]
	if cisco.FormOf(opener.Text) == cisco.Job { // its lines would run
		return refusal(opener, warning)
	}
	running, err := parse.Only(c.Run(ctx, []drivers.Command{{Text: "show running-config"}}, drivers.Text))
	if err != nil {
		return err
	}
	return cisco.NXOS().Audit(drivers.Configs{Running: running, Proposed: running}, [][]drivers.Command{batch}, []drivers.Warning{{Command: opener, Text: warning}})
}

func refusal(command drivers.Command, printed string) error {
	reason := strings.TrimPrefix(strings.Join(strings.Fields(printed), " "), "% ")
	return &drivers.Rejection{Command: drivers.Command{Text: command.Text, Line: command.Line}, Reason: reason}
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
