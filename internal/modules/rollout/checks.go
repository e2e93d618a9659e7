package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/modules/rollout/health"
	"goproxy/internal/salt/data"
	"goproxy/internal/suggest"
	"goproxy/proxy"
	"goproxy/value"
)

// checksKey is where pillar has a user's checks, by their names.
const checksKey = "rollout:checks"

// check is a function whose result must have an expected value after a change.
type check struct {
	call           *proxy.Call // which can only read
	name, function string
	args           value.Args
	path           string
	expect         any
}

// readChecks finds the faults in a user's checks before anything is committed.
func readChecks(call *proxy.Call) (checks []check, _ error) {
	found, _ := data.Traverse(call.Pillar(), checksKey, "")
	byName, isMapping := found.(*value.Dict)
	if found != nil && !isMapping {
		return nil, fmt.Errorf("pillar's %s must map names to checks, and is of type %s", checksKey, value.TypeName(found))
	}
	for name, definition := range byName.All() {
		c := check{call: call.AsReadOnly(), name: value.Str(name)}
		if err := c.read(definition); err != nil {
			return nil, fmt.Errorf("nothing was changed, since pillar's %s:%s is wrong: %w", checksKey, c.name, err)
		}
		checks = append(checks, c)
	}
	return checks, nil
}

func (c *check) read(definition any) error {
	if slices.Contains([]string{"login", "bgp", "mlag", "lldp", "links"}, c.name) {
		return errors.New("a built-in check has that name")
	}
	d, _ := definition.(*value.Dict)
	known := []string{"function", "args", "kwargs", "path", "expect"}
	for _, key := range d.Keys() {
		if name := value.Str(key); !slices.Contains(known, name) {
			return fmt.Errorf("'%s' is not a known key%s", name, suggest.Question(name, known))
		}
	}
	var isList, isMapping bool
	c.args.Positional, isList = value.Items(d.Get("args"))
	c.args.Keywords, isMapping = d.Get("kwargs").(*value.Dict)
	switch {
	case d.Get("function") == nil || !d.Has("expect"):
		return errors.New("it must be a mapping with the keys function and expect")
	case d.Get("args") != nil && !isList || d.Get("kwargs") != nil && !isMapping:
		return errors.New("args must be a list, and kwargs a mapping")
	case d.Get("path") != nil:
		c.path = value.Str(d.Get("path"))
	}
	c.function, c.expect = value.Str(d.Get("function")), d.Get("expect")
	entry, err := c.call.Table().Entry(proxy.FunctionKind, c.function)
	if err != nil {
		return err
	}
	if entry.Effect == proxy.Writes {
		return fmt.Errorf("%s writes, and a check may only read", c.function)
	}
	_, err = entry.Params.Bind(c.args)
	return err
}

func (c check) run(ctx context.Context) health.Finding {
	failed := func(format string, args ...any) health.Finding {
		return health.Finding{Check: c.name, Text: c.function + " " + fmt.Sprintf(format, args...), Failed: true}
	}
	got, err := c.call.CallStrict(ctx, c.function, c.args)
	if errors.Is(err, proxy.ErrFailed) { // what such a result lacks proves nothing
		answer, _ := got.(*value.Dict)
		comment, _ := answer.Get("comment").(string)
		return failed("failed: %s", cmp.Or(comment, "it gave no reason"))
	} else if err != nil {
		return failed("gave no result: %v", err)
	}
	if c.path != "" {
		var found bool
		if got, found = data.Traverse(got, c.path, ""); !found {
			return failed("gave nothing at %s", c.showPath(c.path))
		}
	}
	if at, got, want, differs := difference(got, c.expect); differs {
		source := value.Repr(value.NewList(c.args.Positional...)) + c.path + at
		if at = strings.TrimPrefix(c.path+at, data.Delimiter); at != "" {
			at = " at " + c.showPath(at)
		}
		return failed("gave %s%s, where %s was expected", c.show(source, got), at, c.show(source, want))
	}
	return health.Finding{Check: c.name, Text: c.function + " gave the expected value"}
}

// difference finds where a value is not as expected. A mapping may have further keys.
func difference(whole, expected any) (at string, got, want any, differs bool) {
	wanted, isMapping := expected.(*value.Dict)
	have, hasMapping := whole.(*value.Dict)
	if !isMapping || !hasMapping || wanted.Len() == 0 {
		return "", whole, expected, !value.Equal(whole, expected)
	}
	for key, v := range wanted.All() {
		if at, got, want, differs = difference(have.Get(key), v); differs {
			return data.Delimiter + value.Str(key) + at, got, want, true
		}
	}
	return "", nil, nil, false
}

// showPath masks the keys that are secrets, as a community is.
func (c check) showPath(path string) string {
	keys := strings.Split(path, data.Delimiter)
	for i, key := range keys {
		keys[i] = value.Str(c.call.MaskSuspect("", key))
	}
	return strings.Join(keys, data.Delimiter)
}

// show describes a value for the report, which source may give away as a secret.
// A long or nested one could hold config, with secrets that no mask would find.
func (c check) show(source string, v any) string {
	const maxShown = 80
	switch v := v.(type) {
	case nil, bool, int, float64:
		return value.Repr(c.call.MaskSuspect(source, v))
	case string:
		if len(v) <= maxShown {
			return value.Repr(c.call.MaskSuspect(source, v))
		}
	}
	return fmt.Sprintf("a %s of %d characters", value.TypeName(v), len(value.Str(v)))
}
