package net

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"goproxy/netconfig"
	"goproxy/netconfig/owned"
	"goproxy/proxy"
	"goproxy/value"
)

// ownershipParams are our own. Salt takes them for template variables.
func ownershipParams() value.Params { return value.Optionals(nil, "owns", "keeps", "max_removals") }

// readOwnership reads the arguments of [ownershipParams].
func readOwnership(call *proxy.Call, args value.Bound, how loadOptions) (claim netconfig.Claim, _ error) {
	var ownsErr, keepsErr error
	claim.Owns, ownsErr = readPatterns(args, "owns")
	claim.Keeps, keepsErr = readPatterns(args, "keeps")
	if err := cmp.Or(ownsErr, keepsErr); err != nil {
		return claim, err
	}
	claim.MaxRemovals = call.Config().MaxRemovals
	if limit := args.Get("max_removals"); limit != nil {
		if claim.MaxRemovals, claim.OwnLimit = limit.(int); !claim.OwnLimit || claim.MaxRemovals < 0 {
			return claim, fmt.Errorf("max_removals must be a whole number, 0 or more, not %s", value.Repr(limit))
		}
	}
	switch {
	case len(claim.Owns) == 0:
	case how.Replace:
		return claim, errors.New("with replace: True the state owns the whole config, so it cannot have owns")
	case how.hold:
		return claim, errors.New("a state with owns cannot have commit: False; a run is one commit without that")
	case !how.commitAt.IsZero():
		return claim, errors.New("a state with owns cannot have commit_in or commit_at, since what is stale may be another thing by then; schedule the run instead")
	}
	return claim, nil
}

func readPatterns(args value.Bound, name string) (patterns []owned.Pattern, _ error) {
	if args.Get(name) == nil {
		return nil, nil
	}
	for _, item := range value.OneOrMany(args.Get(name)) {
		text, isText := item.(string)
		if !isText {
			return nil, fmt.Errorf("%s must be a list of patterns such as 'vlan *', and has the %s %s", name, value.TypeName(item), value.Repr(item))
		}
		pattern, err := owned.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// claimOf returns what a load of a text adds to the device's intent. An edit of the config adds nothing.
func (m loadOptions) claimOf(call *proxy.Call, text string) netconfig.Claim {
	claim := m.claim
	claim.AmongOwners = call.AmongOwners()
	claim.Step, claim.State, claim.DryRun = call.Step(), call.StateID(), call.DryRun() && call.Transaction() == nil
	if !m.Replace || m.Base == "" {
		claim.Text = text
	}
	return claim
}

// own returns the change that loads a text, and that removes what has gone stale in the config which states own.
func own(ctx context.Context, call *proxy.Call, how loadOptions, text string) (netconfig.Change, error) {
	change, claim := how.Change, how.claimOf(call, text)
	change.Text = text
	device, err := call.Loader()
	if err != nil {
		return change, nil //nolint:nilerr // the load reports that
	}
	if change.Replace || change.Base != "" || how.hold || !how.commitAt.IsZero() {
		device.Record(claim)
		return change, nil
	}
	tx := call.Transaction()
	if tx != nil && how.revert.isSet() && len(claim.Owns) > 0 { // it gets a commit of its own, on the config that the others leave
		err = call.Commit(ctx)
	}
	if tx != nil && err == nil && tx.Err() != nil {
		err = tx.Refusal()
	}
	if err == nil {
		change, err = device.Own(ctx, change, claim, call.Others)
	}
	if err != nil || change.Removal == nil {
		return change, err
	}
	return change, guardRemoval(ctx, call, device, how, change.Removal)
}
