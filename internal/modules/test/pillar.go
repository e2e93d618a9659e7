package test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/value"
)

// pillarCheck is one argument of check_pillar.
type pillarCheck struct {
	argument string
	typeName string // "" takes any
	shown    string // as Salt's comment names the type
}

func pillarChecks() []pillarCheck {
	return []pillarCheck{
		{"present", "", "None"},
		{"boolean", "bool", "<class 'bool'>"},
		{"integer", "int", "<class 'int'>"},
		{"string", "str", "(<class 'str'>,)"},
		{"listing", "list", "<class 'list'>"},
		{"dictionary", "dict", "<class 'dict'>"},
	}
}

func (c pillarCheck) accepts(v any) bool {
	name := value.TypeName(v)
	return c.typeName == "" || c.typeName == name || c.typeName == "int" && name == "bool"
}

func checkPillarParams() value.Params {
	params := value.Params{value.Required("name")}
	for _, check := range pillarChecks() {
		params = append(params, value.Optional(check.argument, nil))
	}
	return append(params, value.Optional("verbose", false))
}

func checkPillar(_ context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
	var failed, passed value.Dict // each key's line; its last check counts
	for _, check := range pillarChecks() {
		for _, key := range value.Strs(value.ZeroOrMany(st.Get(check.argument))) {
			switch found, _ := data.Traverse(call.Pillar(), key, ":"); {
			case found == nil:
				failed.Set(key, fmt.Sprintf("Pillar key \"%s\" is missing.\n", key))
			case !check.accepts(found):
				failed.Set(key, fmt.Sprintf("Pillar key \"%s\" is not %s.\n", key, check.shown))
			default:
				passed.Set(key, fmt.Sprintf("- %s (%s)\n", key, check.shown))
			}
		}
	}
	if failed.Len()+passed.Len() == 0 {
		return state.Result{}, errors.New("no pillar key is given to check")
	}
	comment := concatenate(&failed)
	if st.Bool("verbose") && passed.Len() > 0 {
		comment += "Those keys passed the check:\n" + concatenate(&passed)
	}
	return state.Result{Outcome: outcome(failed.Len() == 0), Comment: comment}, nil
}

func concatenate(lines *value.Dict) string { return strings.Join(value.Strs(value.Members(lines)), "") }
