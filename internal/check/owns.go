package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	statemodule "goproxy/internal/modules/state"
	"goproxy/internal/salt/state"
	"goproxy/netconfig"
	"goproxy/netconfig/owned"
	"goproxy/value"
)

// patterns checks those that an argument spells out, also in a branch that no device takes.
func (s *scan) patterns(p sourceFile, id, argument *node) {
	for line, text := range argument.texts() {
		if _, err := owned.Parse(text); err != nil {
			s.report(newFinding(p.at(line), Error, "%s: %v", argument.key, err).knownBy(err.Error()).since(id.line))
		}
	}
}

// suspicion is a warning that holds unless some device clears it.
type suspicion struct {
	Finding
	cleared bool
}

// suspicions has those of all devices.
type suspicions map[identity]*suspicion

func (all suspicions) add(found []suspicion) {
	for _, s := range found {
		if id := (identity{s.Position, s.Message}); all[id] == nil || s.cleared {
			all[id] = &s
		}
	}
}

// ownership looks for owns, keeps and max_removals that will not do what was meant. It needs all the device's states.
func (d *deviceCheck) ownership(ctx context.Context, program *state.Program, args value.Bound) {
	var steps []state.Call
	for st := range program.Steps() {
		if st.Function == "netconfig.managed" && slices.ContainsFunc([]string{"owns", "keeps", "max_removals"}, func(key string) bool { return st.Args.Get(key) != nil }) {
			steps = append(steps, st)
		}
	}
	if len(steps) == 0 {
		return
	}
	claims, err := statemodule.Claims(ctx, d.call, args.Text("saltenv"), args.Text("pillarenv"), args.Get("mods"))
	isKnown := err == nil && !slices.ContainsFunc(claims, func(c netconfig.Claim) bool { return c.Doubt != "" }) // any error has been reported
	isRendered := netconfig.Renders(d.call.Syntax(ctx), claims)
	for _, st := range steps {
		suspect := func(cleared bool, format string, args ...any) {
			d.suspicions = append(d.suspicions, suspicion{newFinding(st.Position, Warning, "%s", d.call.Mask(fmt.Sprintf(format, args...))), cleared})
		}
		owns := patternsOf(st, "owns")
		for _, pattern := range owns {
			suspect(!isKnown || isRendered(pattern), "owns: '%s' matches nothing that the states render for any device, so all that it matches on a device "+
				"is stale; write it as the device prints the line", pattern)
		}
		for _, pattern := range patternsOf(st, "keeps") {
			mayOwn := func(c netconfig.Claim) bool { return slices.ContainsFunc(c.Owns, pattern.StartsLike) }
			suspect(!isKnown || slices.ContainsFunc(claims, mayOwn), "keeps: '%s' has no effect, since no state owns such lines", pattern)
		}
		if st.Args.Get("max_removals") != nil {
			suspect(value.Truth(st.Args.Get("owns")), "max_removals has no effect on a state without owns; for all states, set it in the configuration")
		}
		if len(owns) > 0 && d.usesGNMI(ctx) {
			d.report(newFinding(st.Position, Warning, "stale config cannot be removed over gNMI, so this state fails once a line that it owns is stale; use eAPI or SSH"))
		}
	}
}

// patternsOf leaves out the malformed ones, which are errors.
func patternsOf(st state.Call, key string) (patterns []owned.Pattern) {
	for _, item := range value.OneOrMany(st.Args.Get(key)) {
		text, _ := item.(string)
		if pattern, err := owned.Parse(text); err == nil && !strings.HasPrefix(text, "__slot__:") {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

func (d *deviceCheck) usesGNMI(ctx context.Context) bool {
	_, login, err := d.call.Login(ctx)
	return err == nil && login.Options.Get("transport") == "gnmi"
}
