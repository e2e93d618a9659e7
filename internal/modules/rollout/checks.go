package rollout

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/compliance"
	"goproxy/internal/salt/data"
	"goproxy/internal/suggest"
	"goproxy/proxy"
	"goproxy/value"
)

// checksKey is where pillar has a user's checks, by their names.
const checksKey = "rollout:checks"

// check is a function whose result must be as expected, or as before.
type check struct {
	call           *proxy.Call // which can only read
	name, function string
	args           value.Args
	path           string
	expect         any
	hasExpect      bool
	match          *compliance.Expectation // or nil
	written        any                     // what match was read from
	percent        *float64                // as_before, or nil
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
			return nil, fmt.Errorf("pillar's %s:%s is wrong: %w", checksKey, c.name, err)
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
	known := []string{"function", "args", "kwargs", "path", "expect", "match", "as_before"}
	for _, key := range d.Keys() {
		if name := value.Str(key); !slices.Contains(known, name) {
			return fmt.Errorf("'%s' is not a known key%s", name, suggest.Question(name, known))
		}
	}
	var isList, isMapping bool
	c.args.Positional, isList = value.Items(d.Get("args"))
	c.args.Keywords, isMapping = d.Get("kwargs").(*value.Dict)
	switch {
	case d.Get("function") == nil || !d.Has("expect") && !d.Has("match") && !d.Has("as_before"):
		return errors.New("it must be a mapping with the keys function and expect, match or as_before")
	case d.Get("args") != nil && !isList || d.Get("kwargs") != nil && !isMapping:
		return errors.New("args must be a list, and kwargs a mapping")
	case d.Get("path") != nil:
		c.path = value.Str(d.Get("path"))
	}
	c.function, c.expect, c.hasExpect = value.Str(d.Get("function")), d.Get("expect"), d.Has("expect")
	if c.function == VerifyFunction {
		return errors.New("a check cannot run the checks")
	}
	if err := c.readComparisons(d); err != nil {
		return err
	}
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

// readComparisons reads match and as_before.
func (c *check) readComparisons(d *value.Dict) (err error) {
	if d.Has("match") {
		if c.match, err = compliance.Parse(d.Get("match")); err != nil {
			return fmt.Errorf("match: %w", err)
		}
		c.written = d.Get("match")
	}
	if d.Has("as_before") {
		number, isShare := strings.CutSuffix(strings.TrimSpace(value.Str(d.Get("as_before"))), "%")
		percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if err != nil || !isShare || percent < 0 || !isFinite(percent) {
			return errors.New("as_before must be a percentage, such as 10% or 0%")
		}
		c.percent = &percent
	}
	return nil
}

func isFinite(n float64) bool { return !math.IsNaN(n) && !math.IsInf(n, 0) }

func (c check) run(ctx context.Context) outcome {
	asked := c.call.Mask(value.Repr(value.NewList(c.function, value.NewList(c.args.Positional...), c.args.Keywords.Copy(), c.path)))
	digest := sha256.Sum256([]byte(asked))
	o := outcome{Check: c.name, Asked: hex.EncodeToString(digest[:2])} // too short to confirm a guess at a secret
	got, err := c.get(ctx)
	if err == nil && c.percent != nil {
		o.Amount, err = c.measure(got)
	}
	if err == nil {
		err = c.compare(got)
	}
	if o.Failed = err != nil; o.Failed {
		o.Text = c.function + " " + err.Error()
	} else if c.hasExpect || c.match != nil {
		o.Text = c.function + " gave the expected value"
	}
	return o
}

// get returns the part of the function's result that the check is about. Its errors, like those below, follow the function's name.
func (c check) get(ctx context.Context) (any, error) {
	got, err := c.call.CallStrict(ctx, c.function, c.args)
	if errors.Is(err, proxy.ErrFailed) { // what such a result lacks proves nothing
		answer, _ := got.(*value.Dict)
		comment, _ := answer.Get("comment").(string)
		return nil, fmt.Errorf("failed: %s", cmp.Or(comment, "it gave no reason"))
	} else if err != nil {
		return nil, fmt.Errorf("gave no result: %w", err)
	}
	if c.path != "" {
		var found bool
		if got, found = data.Traverse(got, c.path, ""); !found {
			return nil, fmt.Errorf("gave nothing at %s", c.showPath(c.path))
		}
	}
	return got, nil
}

// place returns what may give a value away as a secret, and the words that say where it is.
func (c check) place(below string) (source, at string) {
	if at = strings.TrimPrefix(c.path+below, data.Delimiter); at != "" {
		at = " at " + c.showPath(at)
	}
	return value.Repr(value.NewList(c.args.Positional...)) + c.path + below, at
}

func (c check) measure(got any) (*amount, error) {
	source, at := c.place("")
	a := &amount{Of: "the size of " + c.function + at, Percent: *c.percent}
	if entries, isMapping := got.(*value.Dict); isMapping {
		a.Number = float64(entries.Len())
	} else if items, isList := value.Items(got); isList {
		a.Number = float64(len(items))
	} else if n, err := strconv.ParseFloat(strings.TrimSpace(value.Str(c.call.MaskSuspect(source, got))), 64); err == nil && isFinite(n) {
		a.Number, a.Of = n, c.function+at
	} else {
		return nil, fmt.Errorf("gave %s%s, and as_before needs a number, a list or a mapping", c.show(source, got), at)
	}
	return a, nil
}

func (c check) compare(whole any) error {
	if below, got, want, differs := difference(whole, c.expect); differs && c.hasExpect {
		source, at := c.place(below)
		return fmt.Errorf("gave %s%s, where %s was expected", c.show(source, got), at, c.show(source, want))
	}
	if c.match == nil {
		return nil
	}
	result, err := c.match.Compare(whole)
	if err != nil {
		return fmt.Errorf("gave a result that cannot be compared: %w", err)
	} else if result.Complies {
		return nil
	}
	return c.mismatch("", result.Report, whole, c.written)
}

// mismatch words the first fault in a report of NAPALM's. The comparison's own words would quote secrets.
func (c check) mismatch(below string, report, got, want any) error {
	fields, _ := report.(*value.Dict)
	present, _ := fields.Get("present").(*value.Dict)
	for key, v := range present.All() {
		if entry, _ := v.(*value.Dict); entry.Get("complies") == false {
			return c.mismatch(below+data.Delimiter+value.Str(key), entry.Get("diff"), entry.Get("actual_value"), entry.Get("expected_value"))
		}
	}
	source, at := c.place(below)
	if missing, _ := value.Items(fields.Get("missing")); len(missing) > 0 {
		return fmt.Errorf("gave nothing%s that matches %s", at, c.show(source, missing[0]))
	}
	if extra, _ := value.Items(fields.Get("extra")); len(extra) > 0 {
		return fmt.Errorf("gave %s%s, which is not expected", c.show(source, extra[0]), at)
	}
	return fmt.Errorf("gave %s%s, which does not match %s", c.show(source, got), at, c.show(source, want))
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
