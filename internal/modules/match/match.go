// Package match is Salt's match module: the functions that tell whether a
// target names the device. As in Salt a malformed target matches nothing, but
// the call gets a note.
package match

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/internal/salt/match"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the match module.
func Module() proxy.Module {
	lookup, kind, id := value.Required("lookup"), value.Optional("tgt_type", match.Compound), value.Optional("minion_id", nil)
	delimiter := value.Optional("delimiter", data.Delimiter)
	merge, mergeLists := value.Optional("merge", nil), value.Optional("merge_lists", false)
	return proxy.Module{Name: "match", Traits: proxy.ReadsTree, Functions: []proxy.Function{
		matching(match.Compound, "Tell whether the device matches a compound target, such as 'leaf* and G@os:eos'.", id),
		matching(match.Glob, "Tell whether the device's id matches a glob.", id),
		matching(match.PCRE, "Tell whether the device's id starts with a regular expression.", id),
		matching(match.List, "Tell whether the device's id is in a list.", id),
		matching(match.Grain, "Tell whether a grain matches a glob, as in os:e*.", delimiter),
		matching(match.GrainPCRE, "Tell whether a grain matches a regular expression, as in os:(eos|nxos).", delimiter),
		matching(match.Pillar, "Tell whether a pillar value matches a glob, as in role:leaf*.", delimiter),
		matching(match.PillarPCRE, "Tell whether a pillar value matches a regular expression, as in role:(leaf|spine).", delimiter),
		matching(match.IPCIDR, "Tell whether an address in the grains ipv4 or ipv6 lies in a network."),
		proxy.Reads.Function("filter_by", "Pick the first entry of lookup whose key, a target, matches the device.",
			choosing(filterBy), lookup, kind, id, merge, mergeLists, value.Optional("default", "default")),
		proxy.Reads.Function("search_by", "List the keys of lookup, once for each of their targets that matches the device, or return None.",
			choosing(searchBy), lookup, kind, id),
		proxy.Reads.Function("ifelse", "Take pairs of a target and a value, and return the value of the first that matches, or else the last argument.",
			choosing(ifelse), value.Rest("args"), kind, id, merge, mergeLists),
	}}
}

// matching returns the function of one matcher. Its option, if it has one, is minion_id or delimiter.
func matching(kind, doc string, option ...value.Param) proxy.Function {
	run := func(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
		m := matcher{call: call, kind: kind}
		if len(option) > 0 && option[0].Name() == "minion_id" {
			m.id = args.Text("minion_id")
		} else if len(option) > 0 {
			m.delimiter = args.Text("delimiter")
		}
		return m.matches(args.Get("tgt"))
	}
	return proxy.Reads.Function(kind, doc, run, append(value.Params{value.Required("tgt")}, option...)...)
}

// matcher matches targets of one kind against a call's device.
type matcher struct {
	call          *proxy.Call
	kind          string
	id, delimiter string // empty for the usual ones
}

func (m matcher) matches(target any) (bool, error) {
	matched, err := m.try(target)
	if errors.Is(err, match.ErrMalformed) || errors.Is(err, match.ErrPattern) {
		m.call.Note(fmt.Sprintf("match.%s: %v; it matches nothing", m.kind, err))
		return false, nil
	}
	return matched, err
}

func (m matcher) try(target any) (bool, error) {
	subject := m.call.Renderer().Subject()
	subject.ID = cmp.Or(m.id, subject.ID)
	if text, ok := target.(string); ok {
		return subject.MatchDelimited(m.kind, text, m.delimiter)
	}
	members, isList := value.Items(target)
	switch {
	case isList && m.kind == match.List:
		return slices.Contains(members, any(subject.ID)), nil
	case isList && m.kind == match.Compound:
		return subject.MatchWords(value.Strs(members))
	}
	return false, fmt.Errorf("%w: it must be text, not %s", match.ErrMalformed, data.Describe(target))
}

// choosing makes a function whose arguments name the kind of its targets.
func choosing(run func(matcher, value.Bound) (any, error)) proxy.Body {
	return func(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
		kind := strings.TrimSuffix(args.Text("tgt_type"), "_") // Salt wants list_ here
		return run(matcher{call: call, kind: kind, id: args.Text("minion_id")}, args)
	}
}

func filterBy(m matcher, args value.Bound) (any, error) {
	table, err := data.Mapping(args, "lookup")
	if err != nil {
		return nil, err
	}
	if !value.Hashable(args.Get("default")) {
		return nil, errors.New("'default' must be a key of the lookup table")
	}
	return m.pick(table, table.Get(args.Get("default")), args)
}

// pick returns the first entry whose target matches, under the argument merge,
// or else fallback as it is.
func (m matcher) pick(table *value.Dict, fallback any, args value.Bound) (any, error) {
	for target, entry := range table.All() {
		matched, err := m.matches(target)
		if err != nil {
			return nil, err
		}
		if matched {
			return data.Overlay(entry, args.Get("merge"), args.Bool("merge_lists"))
		}
	}
	return fallback, nil
}

func ifelse(m matcher, args value.Bound) (any, error) {
	if len(args.Rest)%2 == 0 {
		return nil, errors.New("the arguments must be pairs of a target and a value, and then a default")
	}
	last, table := len(args.Rest)-1, &value.Dict{}
	for pair := range slices.Chunk(args.Rest[:last], 2) {
		switch target := pair[0].(type) {
		case bool:
			if target {
				table.Set("*", pair[1])
			}
		case string:
			table.Set(target, pair[1])
		default:
			return nil, fmt.Errorf("a target must be text, True or False, not %s", data.Describe(target))
		}
	}
	return m.pick(table, args.Rest[last], args)
}

func searchBy(m matcher, args value.Bound) (any, error) {
	table, err := data.Mapping(args, "lookup")
	if err != nil {
		return nil, err
	}
	var found []any
	for key, entry := range table.All() {
		targets, ok := value.Items(entry)
		if !ok {
			return nil, fmt.Errorf("the entry %s must be a list of targets, not %s", value.Repr(key), data.Describe(entry))
		}
		for _, target := range targets {
			if matched, err := m.matches(target); err != nil {
				return nil, err
			} else if matched {
				found = append(found, key)
			}
		}
	}
	if found == nil {
		return nil, nil
	}
	return value.NewList(found...), nil
}
