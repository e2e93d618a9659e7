package net

import (
	"cmp"
	"fmt"
	"strings"

	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/templates"
	"goproxy/value"
)

// setting is a top-level key that Salt's config.merge finds, and that there overrides a state's argument of that name.
type setting struct {
	value any // nil if there is none
	place string
}

// findSetting looks a key up as config.merge does. That does not look in grains.
func findSetting(call *proxy.Call, key string) setting {
	master, _ := call.Pillar().Get("master").(*value.Dict)
	for _, s := range []setting{
		{call.Config().Opts.Get(key), "the configuration's key '%s'"},
		{master.Get(key), "the pillar key 'master:%s'"},
		{call.Pillar().Get(key), "the top-level pillar key '%s'"},
	} {
		if s.value != nil {
			return setting{s.value, fmt.Sprintf(s.place, key)}
		}
	}
	return setting{}
}

// stateOptions reads the options of a netconfig state, with the settings that Salt lays over its arguments.
func stateOptions(call *proxy.Call, st state.Call, args value.Bound) (loadOptions, error) {
	overrides := &value.Dict{}
	if debug := findSetting(call, "debug").value; debug != nil {
		overrides.Set("debug", debug)
	}
	// Such plain words may well mean something else in pillar, so they must agree with the state's defaults too.
	for _, name := range []string{"replace", "commit"} {
		if s := findSetting(call, name); s.value != nil && !agreesAsSwitch(s.value, args.Get(name)) {
			return loadOptions{}, s.contradiction(st, args, name)
		}
	}
	for _, name := range []string{"commit_in", "commit_at", "revert_in", "revert_at"} {
		s, own := findSetting(call, name), args.Get(name)
		switch {
		case s.value == nil || st.Function == patternFunction: // Salt's has no such arguments
		case own == nil:
			overrides.Set(name, s.value)
		case !agreesAsTime(s.value, own):
			return loadOptions{}, s.contradiction(st, args, name)
		}
	}
	how, err := readOptions(func(name string) any {
		if v, overridden := overrides.Lookup(name); overridden {
			return v
		}
		return args.Get(name)
	})
	if err == nil && st.Function != patternFunction {
		how.claim, err = readOwnership(call, args, how)
	}
	if how.position = st.Position; st.SLS != "" { // a state.single has no identity from one call to the next
		how.state = fmt.Sprintf("%q %q", st.SLS, st.ID)
		if st.OneOfNames {
			how.state += fmt.Sprintf(" %q", args.Text("name"))
		}
	}
	return how, err
}

// agreesAsSwitch takes any text for true, as Salt does, but for one that was surely meant as false.
func agreesAsSwitch(setting, own any) bool {
	if text, isText := setting.(string); isText && (strings.EqualFold(text, "false") || strings.EqualFold(text, "no")) {
		return false
	}
	return value.Truth(setting) == value.Truth(own)
}

func agreesAsTime(setting, own any) bool {
	if value.Str(setting) == value.Str(own) || !value.Truth(setting) && !value.Truth(own) {
		return true
	}
	a, errA := parseDelay(setting)
	b, errB := parseDelay(own)
	return cmp.Or(errA, errB) == nil && a == b
}

// contradiction shows the setting's value only if it is a plain one, since an unrelated key may hold anything.
func (s setting) contradiction(st state.Call, args value.Bound, name string) error {
	found, own := "set", fmt.Sprintf("has %s: %s", name, value.Repr(args.Get(name)))
	switch s.value.(type) {
	case bool, int:
		found = value.Repr(s.value)
	}
	if !args.Given(name) {
		own += " by default"
	}
	return locatedAt(st.Position, fmt.Errorf("refusing the state '%s': it %s, but %s is %s, and in Salt that overrides it. "+
		"Rename or remove that key; if it is meant for this state, write the same value in the state, as '- %s: ...'",
		st.ID, own, s.place, found, name))
}

// skipsVerify lets a setting spare a state only a hash that it does not have.
func skipsVerify(call *proxy.Call, args value.Bound) any {
	if s := findSetting(call, "skip_verify"); s.value != nil && !args.Given("skip_verify") && !args.Bool("template_hash") {
		return value.Truth(s.value)
	}
	return args.Get("skip_verify")
}

// locatedAt puts a state's file and line, if it has them, before an error.
func locatedAt(position templates.Position, err error) error {
	if position.File == "" {
		return err
	}
	return fmt.Errorf("%s: %w", position, err)
}
