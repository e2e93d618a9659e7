package net

import (
	"context"

	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/value"
)

// renderDetails is what netconfig.render gives with details=True: all that decides what a run does to a device.
type renderDetails struct {
	texts, rules, others value.List
}

// add takes in a state, and the text that it has rendered.
func (d *renderDetails) add(call *proxy.Call, st state.Call, text string) {
	if st.Function != "netconfig.managed" {
		call.AddSecretsNamedIn(st.Args)
		for _, argument := range value.Members(st.Args) {
			call.AddSecretsIn(value.Text(argument))
		}
		d.others.Append(value.NewDict(st.ID+": "+st.Function, st.Args))
		return
	}
	d.texts.Append(text)
	for _, name := range []string{"owns", "keeps", "max_removals", "replace"} {
		if given := st.Args.Get(name); given != nil && given != false {
			for _, item := range value.OneOrMany(given) {
				d.rules.Append(name + ": " + value.Str(item))
			}
		}
	}
}

func (d *renderDetails) result(ctx context.Context, call *proxy.Call) *value.Dict {
	driver, _, _ := call.Login(ctx) // a device need not have one
	return value.NewDict("driver", value.TextOrNone(driver.Name), "texts", &d.texts, "removal_rules", &d.rules, "other_states", &d.others)
}
