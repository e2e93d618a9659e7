// Package rollout runs states as one change a device, which can be reviewed before
// it is made, verified under the device's timer, and undone.
//
// The states run against a transaction that cannot commit, in the course that a real run would take, and
// can change nothing themselves. One that would do anything but load config is
// unplanned: it is named, and never run. If any state fails, nothing is changed.
package rollout

import (
	"slices"

	"goproxy/proxy"
	"goproxy/value"
)

// The names of the functions.
const (
	PlanFunction  = "rollout.plan"
	ApplyFunction = "rollout.apply"
	UndoFunction  = "rollout.undo"
)

// Module returns the rollout module.
func Module() proxy.Module {
	return proxy.Module{Name: "rollout", Functions: []proxy.Function{{
		Name: "plan", Doc: "Return the one diff that the named SLS files, or the highstate, come to, and its fingerprint.",
		Params: append(stateParams(), value.Optional("test", true)),
		Effect: proxy.Previews, Masked: true, Highstate: true, Run: plan,
	}, {
		Name: "apply", Doc: "Make that change as one commit.\n" +
			"With plan, the fingerprint must still hold. With verify, the change is kept only if the device stays healthy.",
		Params: slices.Concat(stateParams(), value.Params{
			value.Optional("test", false), value.Optional("plan", nil), value.Optional("skip_unplanned", false),
			value.Optional("verify", false), value.Optional("settle", nil), value.Optional("revert_after", nil),
		}),
		Effect: proxy.Previews, Masked: true, Highstate: true, RollsOut: true, Run: apply,
	}, {
		Name: "undo", Doc: "Bring back and save the config from before the given job.",
		Params: value.Params{value.Required("job"), value.Optional("force", false), value.Optional("if_changed", false), value.Optional("test", false)},
		Effect: proxy.Previews, Settles: true, Masked: true, Run: undo,
	}}}
}

// stateParams are handed on to state.apply.
func stateParams() (params value.Params) {
	for _, name := range []string{"mods", "exclude", "whitelist", "pillar", "saltenv", "pillarenv"} {
		params = append(params, value.Optional(name, nil))
	}
	return params
}

// IsUndoable reports whether a call has made a change that [UndoFunction] can take back.
func IsUndoable(function string, result any) bool {
	d, _ := result.(*value.Dict)
	return function == ApplyFunction && d.Get("undoable") == true
}
