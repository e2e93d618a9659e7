package drivers

import "context"

// Warning is what a device has printed about a config line, other than a refusal that the driver knows.
type Warning struct {
	Command Command
	Text    string
}

type warningsKey struct{}

// WithWarnings returns a context whose requests report their warnings to hear, before they return.
func WithWarnings(ctx context.Context, hear func(Warning)) context.Context {
	return context.WithValue(ctx, warningsKey{}, hear)
}

// Warn reports a warning to whoever made the request.
func Warn(ctx context.Context, warning Warning) {
	if hear, ok := ctx.Value(warningsKey{}).(func(Warning)); ok {
		hear(warning)
	}
}
