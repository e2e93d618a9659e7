package sshcli

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"goproxy/drivers"
)

var errGarbled = errors.New("the reply to a command with '| json' is not JSON")

// runAll runs commands until one fails, and then goes back to exec mode.
func (sh *shell) runAll(ctx context.Context, commands []drivers.Command, encoding drivers.Encoding) (outputs []string, err error) {
	start := sh.prompt
	for _, command := range commands {
		var output string
		if output, err = sh.run(ctx, command, encoding); err != nil {
			break
		}
		outputs = append(outputs, output)
	}
	if sh.prompt.mode != "" && !sh.spoilt {
		_, _ = sh.enter(ctx, "end", expectation{}) // if this fails, the mode stays
	}
	lasting := slices.ContainsFunc(commands, func(c drivers.Command) bool { return c.Line == 0 && startsWith(c.Text, "terminal", "cli", "cd") })
	sh.spoilt = sh.spoilt || lasting || sh.prompt.mode != "" || sh.prompt.privileged != start.privileged
	return outputs, err
}

func (sh *shell) run(ctx context.Context, command drivers.Command, encoding drivers.Encoding) (string, error) {
	isConfig, isData := command.Line != 0, startsWith(command.Text, "show", "more")
	if isConfig && sh.prompt.mode == "" {
		return "", reject(command, "the lines before it have left the config session")
	}
	line, hasModel := command.Text, encoding == drivers.JSON && isData
	if hasModel && !strings.HasSuffix(line, "| json") {
		line += " | json"
	}
	output, err := sh.exchange(ctx, line, command, expectation{silence: sh.prompt.mode != "" && !isData})
	if err != nil {
		sh.spoilt = true // hanging up is the one way out that answers nothing
		if _, asks := errors.AsType[questionError](err); asks || isConfig && errors.Is(err, errEcho) {
			err = reject(command, err.Error())
		}
		return "", err
	}
	if reason, refused := refusalIn(output, isData); refused {
		return "", reject(command, reason)
	}
	if opensSession(line) && !sh.prompt.inSession() {
		return "", reject(command, strings.TrimSpace("the prompt shows no config session. "+output))
	}
	switch {
	case hasModel:
		if output = withoutWarnings(output); !json.Valid([]byte(output)) {
			return "", errGarbled
		}
	case encoding == drivers.JSON:
		return messagesModel(output)
	}
	return output, nil
}

// exchange types a line and the command's bodies, each only once the switch has asked
// for it: otherwise its lines would run as commands.
func (sh *shell) exchange(ctx context.Context, line string, command drivers.Command, expect expectation) (string, error) {
	for _, body := range bodiesOf(command) {
		r, err := sh.enter(ctx, line, expectation{request: screen.invitesInput})
		if err != nil {
			return "", err
		}
		if !r.requested {
			if _, refused := refusalIn(r.output, false); !refused {
				r.output = "% the switch did not ask for the text that follows"
			}
			return r.output, nil
		}
		for _, text := range body {
			if err := sh.typeLine(ctx, text); err != nil {
				return "", err
			}
		}
		line = "EOF"
	}
	r, err := sh.enter(ctx, line, expect)
	return r.output, err
}

// bodiesOf returns the lines of each multi-line input. A line that reads EOF stands between two.
func bodiesOf(command drivers.Command) [][]string {
	if !command.HasBody {
		return nil
	}
	bodies := [][]string{nil}
	for line := range strings.Lines(command.Body) {
		if last := &bodies[len(bodies)-1]; strings.TrimSpace(line) == "EOF" {
			bodies = append(bodies, nil)
		} else {
			*last = append(*last, strings.TrimSuffix(line, "\n"))
		}
	}
	return bodies
}

// startsWith reports whether a line's first word is or abbreviates one of the keywords.
func startsWith(line string, keywords ...string) bool {
	first, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(line)), " ")
	return len(first) > 1 && slices.ContainsFunc(keywords, func(keyword string) bool { return strings.HasPrefix(keyword, first) })
}

func opensSession(line string) bool {
	name, ok := strings.CutPrefix(line, "configure session ")
	return ok && !strings.Contains(name, " ")
}

// messagesModel gives the output of a command that has no model as eAPI does.
func messagesModel(output string) (string, error) {
	var model struct {
		Messages []string `json:"messages,omitempty"`
	}
	if text := strings.TrimSpace(output); text != "" {
		model.Messages = []string{text}
	}
	text, err := json.Marshal(model)
	return string(text), err
}
