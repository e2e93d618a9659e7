package junos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/netconf"
	"goproxy/drivers/junos/internal/language"
	"goproxy/drivers/junos/internal/show"
)

// load puts one text of a change into the candidate. A refusal names the line.
func (c candidate) load(ctx context.Context, change drivers.Candidate, at int) error {
	err := c.loadTexts(ctx, change.Texts[at:at+1], change.Replace && at == 0)
	refusal, refused := errors.AsType[*netconf.Refusal](err)
	if !refused {
		return err
	}
	fault := refusal.Faults[0] // the others follow from it
	culprit, found := c.locate(ctx, change.Texts[:at+1], change.Replace, fault)
	if !found {
		return err
	}
	// The flow masks whole lines of the user's text, and this one has lost its comment.
	culprit.Text = language.Sanitize(culprit.Text)
	return &drivers.Rejection{Command: culprit, Reason: fault.String()}
}

// loadTexts stops at a text that fails.
func (c candidate) loadTexts(ctx context.Context, texts [][]drivers.Command, replace bool) error {
	for i, commands := range texts {
		if len(commands) == 0 {
			continue
		}
		if err := c.loadText(ctx, commands, replace && i == 0); err != nil {
			return err
		}
	}
	return nil
}

func (c candidate) loadText(ctx context.Context, commands []drivers.Command, replace bool) error {
	action, element := "replace", "configuration-text" // a merge that honours replace: tags
	switch {
	case language.IsSet(commands):
		action, element = "set", "configuration-set"
		if replace { // Junos cannot override with set commands
			if err := c.empty(ctx); err != nil {
				return err
			}
		}
	case replace:
		action = "override"
	}
	return c.send(ctx, action, netconf.Leaf(element, language.Join(commands)))
}

// empty deletes every statement.
func (c candidate) empty(ctx context.Context) error {
	running, err := c.read(ctx, show.Committed)
	if err != nil {
		return err
	}
	err = c.send(ctx, "set", netconf.Leaf("configuration-set", language.DeleteAll(running)))
	if drivers.Rejected(err) {
		return fmt.Errorf("a replace by set commands must first delete everything, but %v", err) //nolint:errorlint // no line of the text is at fault
	}
	return err
}

// send makes one load. Junos skips an edit to a protected statement with only a
// warning, which would leave the change half applied, so that counts as a refusal.
func (c candidate) send(ctx context.Context, action string, text netconf.Element) error {
	request := netconf.Tag("load-configuration", text).With("action", action).With("format", "text")
	reply, err := c.Call(ctx, request)
	if err != nil {
		return err
	}
	for _, warning := range netconf.Warnings(reply) {
		if strings.Contains(warning.Message, " is protected") {
			warning.Message = language.Sanitize(warning.Message) // it quotes the statement
			return &netconf.Refusal{Request: request.Name(), Faults: []netconf.Fault{sanitized(warning)}}
		}
	}
	if reply.First("ok") == nil && reply.First("load-success") == nil && reply.First("rpc-error") == nil {
		return errors.New("the device did not say that it has loaded the text")
	}
	return nil
}

// locate finds the command in the last text that has a fault. Junos names only a
// word, so where several lines have it, shorter and shorter texts are loaded.
func (c candidate) locate(ctx context.Context, texts [][]drivers.Command, replace bool, fault netconf.Fault) (drivers.Command, bool) {
	earlier, commands := texts[:len(texts)-1], texts[len(texts)-1]
	var suspects []int
	for i, command := range commands {
		if strings.Contains(command.Text, fault.Element) {
			suspects = append(suspects, i)
		}
	}
	if len(suspects) == 1 {
		return commands[suspects[0]], true
	}
	answered := true
	first := sort.Search(len(suspects), func(i int) bool {
		err := c.rollback(ctx, 0)
		if err == nil {
			err = c.loadTexts(ctx, append(slices.Clip(earlier), commands[:suspects[i]+1]), replace)
		}
		refusal, refused := errors.AsType[*netconf.Refusal](err)
		answered = answered && (refused || err == nil)
		return refused && refusal.Faults[0] == fault
	})
	if !answered || first == len(suspects) {
		return drivers.Command{}, false
	}
	return commands[suspects[first]], true
}
