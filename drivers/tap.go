package drivers

import (
	"context"
	"strings"
)

// Tap stands between a transport and its device, to record the requests of a selftest or to replay them.
// A request is given as lines of text, and send makes it.
type Tap func(request []string, send func() (outputs []string, _ error)) ([]string, error)

type tapKey struct{}

// WithTap returns a context whose requests go through a tap, and then through any that ctx has.
func WithTap(ctx context.Context, tap Tap) context.Context {
	outer, ok := ctx.Value(tapKey{}).(Tap)
	if !ok {
		return context.WithValue(ctx, tapKey{}, tap)
	}
	return context.WithValue(ctx, tapKey{}, Tap(func(request []string, send func() ([]string, error)) ([]string, error) {
		return tap(request, func() ([]string, error) { return outer(request, send) })
	}))
}

// Tapped calls send, by way of the context's tap if it has one. A transport wraps each request in it.
func Tapped(ctx context.Context, commands []Command, encoding Encoding, send func() ([]string, error)) ([]string, error) {
	tap, ok := ctx.Value(tapKey{}).(Tap)
	if !ok {
		return send()
	}
	request := make([]string, len(commands))
	for i, command := range commands {
		if request[i] = command.Text; command.HasBody {
			request[i] += "\n" + command.Body
		} else if encoding == JSON {
			request[i] += " | json"
		}
	}
	return tap(request, send)
}

// TappedOne is [Tapped] for a request with one output, which it returns beside an error too.
func TappedOne(ctx context.Context, command Command, encoding Encoding, send func() (string, error)) (string, error) {
	outputs, err := Tapped(ctx, []Command{command}, encoding, func() ([]string, error) {
		output, err := send()
		return []string{output}, err
	})
	return strings.Join(outputs, ""), err
}
