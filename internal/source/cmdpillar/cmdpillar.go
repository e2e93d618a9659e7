// Package cmdpillar is the external pillars cmd_json and cmd_yaml.
package cmdpillar

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"goproxy/internal/fileio"
	"goproxy/internal/salt/fields"
	"goproxy/internal/source/external"
	"goproxy/internal/source/fetch"
	"goproxy/value"
)

const (
	// Timeout bounds one run of a command.
	Timeout = 2 * time.Minute
	// shortestSecret is the length from which a line of a command is masked, as one that may hold a token.
	shortestSecret = 16
)

// OpenJSON opens an entry of cmd_json. As in Salt, its command gets no shell.
func OpenJSON(_ context.Context, h *external.Host, f fields.Field) (external.Pillar, error) {
	return open(h, f, fetch.JSON, splitCommand)
}

// OpenYAML opens an entry of cmd_yaml. As in Salt, its command is a shell's.
func OpenYAML(_ context.Context, h *external.Host, f fields.Field) (external.Pillar, error) {
	return open(h, f, fetch.YAML, func(text string) (command, error) { return shellCommand(shell, text) })
}

func open(h *external.Host, f fields.Field, format fetch.Format, parse func(string) (command, error)) (external.Pillar, error) {
	written := f.Arguments("command")["command"]
	text := strings.TrimSpace(written.Text())
	c, err := parse(text)
	if err != nil {
		written.Failf("%w", err)
	}
	if f.Err() != nil {
		return nil, f.Err()
	}
	for line := range strings.Lines(text) {
		if len(line) >= shortestSecret {
			h.AddSecret(line)
		}
	}
	reader := fetch.Reader{Format: format, What: "the command's output", At: f.Position()}
	source := fetch.NewSource(h, strings.TrimSpace(f.Name()+" "+programOf(text)))
	return func() external.PillarView {
		outputs := &fetch.Cache[fetch.Document]{Source: source}
		return external.PillarView{Read: func(ctx context.Context, q external.Query) (*value.Dict, error) {
			id := ""
			if strings.Contains(text, idPlace) {
				id = q.ID
			}
			words, err := c.wordsFor(id)
			if err != nil {
				return nil, err
			}
			doc, err := outputs.Get(ctx, id, func() (fetch.Document, error) {
				output, err := run(ctx, h.Config.Dir, id, words, Timeout)
				if err != nil {
					return fetch.Document{}, err
				}
				return reader.Read(output)
			})
			if err != nil {
				return nil, err
			}
			return reader.Take(doc, q), nil
		}}
	}, nil
}

// run returns all that a command and its children print. Their standard error is dropped, since it may show a credential.
func run(ctx context.Context, dir, id string, words []string, timeout time.Duration) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "LC_ALL=C", idVariable+"="+id)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // a group to end, and no terminal to ask for a password on
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if notFound, ok := errors.AsType[*exec.Error](err); ok {
		err = notFound.Err // without the first word, which may be TOKEN=...
	}
	if err != nil {
		return nil, fmt.Errorf("the command cannot be started: %w", fileio.WithoutPath(err))
	}
	end := func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // they may all have ended
		stdout.Close()
	}
	defer context.AfterFunc(limited, end)()
	output, readErr := fileio.ReadAll(stdout, fetch.MaxSize)
	if readErr != nil {
		end()
	}
	switch err := cmd.Wait(); {
	case err == nil && readErr == nil:
		return output, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case limited.Err() != nil:
		return nil, fetch.NoAnswer(fmt.Errorf("the command was ended after its limit of %v", timeout))
	case readErr != nil:
		return nil, fetch.OfOne(fmt.Errorf("the command's output: %w", readErr))
	default:
		return nil, fetch.OfOne(fmt.Errorf("the command failed (%w); run it by hand to see why, since what it says may hold a credential", err))
	}
}
