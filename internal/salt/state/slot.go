package state

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"goproxy/internal/salt/data"
	"goproxy/value"
)

const (
	// slotPrefix marks an argument that is replaced, just before its state
	// runs, by a function's result: __slot__:salt:FUNCTION(ARGS).PATH ~ SUFFIX
	slotPrefix = "__slot__:"
	// slotDepth is how many levels of lists and mappings are searched for slots,
	// counting the arguments themselves.
	slotDepth = 3
)

var errSlotForm = errors.New("a slot is written __slot__:salt:MODULE.FUNCTION(ARGUMENTS)")

// fillSlots replaces the slots within a list or a mapping, in place.
func (e *executor) fillSlots(ctx context.Context, container any, depth int) error {
	switch container := container.(type) {
	case *value.Dict:
		for key, v := range container.All() {
			filled, err := e.filled(ctx, v, depth-1)
			if err != nil {
				return err
			}
			container.Set(key, filled)
		}
	case *value.List:
		for i, v := range container.Items {
			filled, err := e.filled(ctx, v, depth-1)
			if err != nil {
				return err
			}
			container.Items[i] = filled
		}
	}
	return nil
}

func (e *executor) filled(ctx context.Context, v any, depth int) (any, error) {
	if text, ok := v.(string); ok && strings.HasPrefix(text, slotPrefix) {
		return e.evaluateSlot(ctx, text)
	}
	if depth == 0 {
		return v, nil
	}
	return v, e.fillSlots(ctx, v, depth)
}

func (e *executor) evaluateSlot(ctx context.Context, slot string) (any, error) {
	call, ok := strings.CutPrefix(slot, slotPrefix+"salt:")
	name, rest, _ := strings.Cut(call, "(")
	args, rest, closed := parseSlotArguments(rest)
	if !ok || !closed {
		return nil, errSlotForm
	}
	result, err := e.functions.Call(ctx, strings.TrimSpace(name), args)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	path, suffix, _ := strings.Cut(rest, "~")
	if _, path, ok := strings.Cut(path, "."); ok {
		result, _ = data.Traverse(result, strings.TrimSpace(path), ".")
	}
	if text, ok := result.(string); ok {
		return text + unquote(strings.TrimSpace(suffix)), nil
	}
	return result, nil
}

func unquote(text string) string {
	if n := len(text); n >= 2 && text[0] == text[n-1] && (text[0] == '"' || text[0] == '\'') {
		return text[1 : n-1]
	}
	return text
}

// parseSlotArguments reads "a, 'b c', key=d)" and returns what follows it.
// Every argument is text, and only quotes keep white space.
func parseSlotArguments(text string) (args value.Args, rest string, closed bool) {
	args.Keywords = &value.Dict{}
	var (
		word    strings.Builder
		key     string
		quote   rune
		depth   int
		escaped bool
	)
	for i, c := range text {
		switch {
		case escaped:
			word.WriteRune(c)
			escaped = false
		case c == '\\' && (quote == 0 || strings.HasPrefix(text[i+1:], string(quote)) || strings.HasPrefix(text[i+1:], `\`)):
			escaped = true
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			word.WriteRune(c)
		case c == '"', c == '\'':
			quote = c
		case unicode.IsSpace(c):
		case depth == 0 && c == '=':
			key = word.String()
			word.Reset()
		case depth == 0 && (c == ',' || c == ')'):
			if key != "" {
				args.Keywords.Set(key, word.String())
			} else if word.Len() > 0 {
				args.Positional = append(args.Positional, word.String())
			}
			if c == ')' {
				return args, text[i+1:], true
			}
			key = ""
			word.Reset()
		default:
			depth += rank(strings.ContainsRune("([{", c)) - rank(strings.ContainsRune(")]}", c))
			word.WriteRune(c)
		}
	}
	return args, "", false
}
