package napalm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/compliance"
	"goproxy/internal/salt/data"
	"goproxy/proxy"
	"goproxy/value"
)

// A check is one entry of a validation file.
type check struct {
	name, getter string
	kwargs       *value.Dict
	expected     *compliance.Expectation
}

// readValidation renders a validation file, and reads all of it before the device is asked anything.
func readValidation(ctx context.Context, call *proxy.Call, args value.Bound) ([]check, error) {
	// The job's arguments are stored, and nothing can tell the secrets in a text that does not render.
	if text, isText := args.Get("string").(string); isText {
		call.AddSecret(text)
	}
	if path := args.Text("filepath"); value.HasLineBreak(path) { // as in Salt, string=TEXT of several lines is no keyword
		call.AddSecret(path)
		return nil, errors.New("filepath has several lines; put them in a file, and give its name")
	}
	if args.Bool("filepath") == args.Bool("string") {
		return nil, errors.New("give either 'filepath' or 'string'")
	}
	document := args.Get("string") // the command line reads a text in brackets as YAML
	if _, isList := value.Items(document); !isList {
		keywords := args.Extra.Copy()
		keywords.Update(value.NewDict("path", args.Get("filepath"), "string", document, "default_renderer", args.Get("renderer")))
		var err error
		if document, err = call.CallStrict(ctx, "slsutil.renderer", value.Args{Keywords: keywords}); err != nil {
			return nil, err
		}
	}
	concealExpected(call, "", document)
	checks, err := checksIn(document)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(args.Text("filepath"), "string"), err)
	}
	return checks, nil
}

func checksIn(document any) (checks []check, _ error) {
	entries, _ := value.Items(document)
	uses := map[string]int{"complies": 1, "skipped": 1} // the report's own keys
	for i, entry := range entries {
		byGetter, isMapping := entry.(*value.Dict)
		if !isMapping {
			return nil, fmt.Errorf("entry %d must be a getter with what is expected of it, not %s", i+1, data.Describe(entry))
		}
		for getter, expected := range byGetter.All() {
			c, err := newCheck(value.Str(getter), expected)
			if err != nil {
				return nil, fmt.Errorf("entry %d: %w", i+1, err)
			}
			// In NAPALM, a later check of the same name hides an earlier one's failure.
			for name := c.name; uses[c.name] > 0; c.name = fmt.Sprintf("%s (%d)", name, uses[name]) {
				uses[name]++
			}
			uses[c.name]++
			checks = append(checks, c)
		}
	}
	if checks == nil {
		return nil, errors.New("it is missing, or is not a list of checks such as '- get_facts: {vendor: Arista}'")
	}
	return checks, nil
}

func newCheck(getter string, written any) (check, error) {
	if _, known := methods()[getter]; !known {
		if _, err := refuse(getter); !errors.Is(err, proxy.ErrFailed) {
			return check{}, err
		}
	}
	expected, isMapping := written.(*value.Dict)
	if !isMapping {
		return check{}, fmt.Errorf("%s must hold a mapping, with any list under the key 'list'", getter)
	}
	expected = expected.Copy()
	name, _ := expected.Delete("_name")
	given, _ := expected.Delete("_kwargs")
	kwargs, isMapping := given.(*value.Dict)
	if given != nil && !isMapping {
		return check{}, fmt.Errorf("%s: _kwargs must be a mapping", getter)
	}
	parsed, err := compliance.Parse(expected)
	if err != nil {
		return check{}, fmt.Errorf("%s: %w", getter, err)
	}
	return check{cmp.Or(value.Text(name), getter), getter, kwargs, parsed}, nil
}

// concealExpected masks the secrets that a file expects. A report repeats them, and no getter names those that the device lacks.
func concealExpected(call *proxy.Call, key string, expected any) {
	switch expected := expected.(type) {
	case *value.Dict:
		for inner, v := range expected.All() {
			if key == "community" && inner != "_mode" {
				call.AddSecret(value.Str(inner))
			}
			concealExpected(call, value.Str(inner), v)
		}
	case *value.List:
		for _, item := range expected.Items {
			concealExpected(call, key, item)
		}
	default:
		if text := value.Text(expected); key == "password" || key == "authentication_key" {
			call.AddSecret(text)
		} else if strings.Contains(text, " ") { // it may be a line of config
			call.AddSecretsIn(strings.Trim(strings.TrimPrefix(text, "(?m)"), "^$"))
		}
	}
}
