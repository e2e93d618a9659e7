package ciscoshow

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

// Device has the getters that IOS and NX-OS share.
type Device struct {
	getters.None

	Run Run
	// Stamps matches the lines that tell of a config and are no part of it.
	Stamps *regexp.Regexp
	// Secrets is [drivers.Syntax.Secrets].
	Secrets func(line string) []drivers.Span
}

// Config implements [getters.Getters.Config].
func (d Device) Config(ctx context.Context, store drivers.Store, form getters.ConfigForm) (string, error) {
	if store != drivers.Running && store != drivers.Startup {
		return "", fmt.Errorf("%w: there is no %q config", getters.ErrArgument, store)
	}
	command := "show " + string(store) + "-config"
	if form.Full && store == drivers.Running {
		command += " all"
	}
	config, err := d.Run.Text(ctx, command)
	config = d.Trim(config)
	if form.Sanitized {
		config = parse.Sanitize(config, d.hidden)
	}
	return config, err
}

// Trim implements [getters.Trimmer].
func (d Device) Trim(config string) string {
	return strings.TrimSpace(d.Stamps.ReplaceAllString(config, ""))
}

// secretTail matches the lines of which NAPALM hides the whole end, on these platforms alone.
var secretTail = lazy.Regexp(`^(?:(?:username .+?|enable) (?:password|secret)(?: level \d+)? \d|` +
	`\s+(?:password|secret|standby \d+ authentication md5 key-string|ppp [cp]h?ap password \d)) (.+)$`)

// hidden returns the stretches of a line that a sanitized config lacks.
func (d Device) hidden(line string) []drivers.Span {
	spans := d.Secrets(line)
	if match := secretTail().FindStringSubmatchIndex(line); match != nil {
		tail := drivers.Span{Start: match[2], End: match[3]}
		return append(slices.DeleteFunc(spans, func(s drivers.Span) bool { return s.End > tail.Start }), tail)
	}
	return spans
}
