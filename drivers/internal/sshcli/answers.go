package sshcli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"goproxy/drivers"
)

// maxQuestions is how many one command may ask. Replacing a config asks one for each user that goes.
const maxQuestions = 1000

// Answer is the reply to a question that a command is expected to ask.
type Answer struct {
	// Question must match up to the question's end, so that no reply is typed early.
	// It is given the line without the spaces around it.
	Question *regexp.Regexp
	// Reply is typed before Enter. An empty one takes the default, or confirms.
	Reply string

	unless *regexp.Regexp // if set, matches a question that is left unanswered all the same
}

// Converse runs one exec command, and answers those of its questions that are expected,
// in any order. Any other is a [*drivers.Rejection]. It returns all that was printed,
// beside an error message of the device's too.
func (c *Client) Converse(ctx context.Context, line string, answers ...Answer) (output string, err error) {
	command := drivers.Command{Text: line}
	if err := c.dialect.checkTypable([]drivers.Command{command}); err != nil {
		return "", drivers.NotSent(err)
	}
	return drivers.TappedOne(ctx, command, drivers.Text, func() (string, error) {
		err = c.use(ctx, func(ctx context.Context, sh *shell) error {
			output, err = sh.converse(ctx, command, answers)
			return err
		})
		return output, err
	})
}

func (sh *shell) converse(ctx context.Context, command drivers.Command, answers []Answer) (string, error) {
	r, err := sh.enterAnswering(ctx, command.Text, expectation{}, slices.Concat(answers, sh.dialect.answers))
	sh.dirty = sh.dirty || err != nil || sh.prompt.mode != ""
	if _, asks := errors.AsType[questionError](err); asks {
		return "", reject(command, err.Error())
	}
	if reason, refused := sh.dialect.refusalIn(r.output, false); refused && err == nil {
		err = reject(command, reason)
	}
	return r.output, err
}

// enterAnswering is enter for a command that may ask questions.
func (sh *shell) enterAnswering(ctx context.Context, line string, expect expectation, answers []Answer) (reply, error) {
	var due Answer
	expect.request = func(s screen) bool {
		i := slices.IndexFunc(answers, func(a Answer) bool {
			return a.Question.MatchString(s.question()) && (a.unless == nil || !a.unless.MatchString(line+" "+s.question()))
		})
		if i >= 0 {
			due = answers[i]
		}
		return i >= 0
	}
	r, err := sh.enter(ctx, line, expect)
	for asked := 1; err == nil && r.requested; asked++ {
		if asked > maxQuestions {
			return r, fmt.Errorf("the command asked more than %d questions", maxQuestions)
		}
		if err = sh.send(ctx, keysFor(due.Reply)); err == nil {
			before := r.output
			r, err = sh.await(ctx, expect)
			r.output = before + r.output
		}
	}
	return r, err
}
