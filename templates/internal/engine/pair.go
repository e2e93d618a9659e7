package engine

import (
	"slices"

	"goproxy/value"
)

// noTwin stands for the twin of a value where none could be made.
type noTwin struct{}

// substitute is [value.Substitute], except that it leaves alone a value which contains itself.
func substitute(v any, replace func(any) (any, bool)) (result any, changed bool) {
	var limit error
	defer func() {
		if limit != nil {
			result = v
		}
	}()
	defer value.Recover(&limit)
	return value.Substitute(v, replace)
}

// asWritten returns v as it would be had each misread value been quoted, and why that differs, or nil.
func (t *Trace) asWritten(v any) (twin any, why *cause) {
	if t == nil || t.misreads == 0 {
		return v, nil
	}
	var all []edit
	twin, differs := substitute(v, func(v any) (any, bool) {
		edits := t.lookup(v).edits
		if len(edits) == 0 {
			return nil, false
		}
		written, used := Text{value.Str(v), edits}.twin(spelt)
		all = append(all, used...)
		return written, used != nil
	})
	if !differs {
		return v, nil
	}
	return twin, causeOf(all)
}

// AddWritten returns v as a value that the trace follows, given the same with each misread value as it was written.
func (t *Trace) AddWritten(v, written any, where string) any {
	return pair(v, written, func(v, twin any) (any, bool) {
		text, isText := twin.(string)
		if !isText || text == value.Str(v) {
			return nil, false
		}
		v = value.Distinct(v)
		t.Add(value.Misread{Value: v, Written: text}, where)
		return v, true
	})
}

// pairSpelt returns v such that the trace follows each value in it that differs from its twin.
func (t *Trace) pairSpelt(v, twin any, why *cause) any {
	return pair(v, twin, func(v, twin any) (any, bool) {
		_, single := value.IdentityOf(v)
		_, isBool := v.(bool)
		if _, followed := t.asWritten(v); !single || isBool || followed != nil {
			return nil, false
		}
		text := value.Str(v)
		if _, paired := value.IdentityOf(twin); !paired {
			twin = why.guess(text)
		}
		edits := why.spell(text, value.Str(twin))
		if len(edits) == 0 {
			return nil, false
		}
		return t.amend(v, edits, false), true
	})
}

// pair is [value.Substitute] with a replace that is also given what stands in the same place of twin.
func pair(v, twin any, replace func(v, twin any) (any, bool)) any {
	var l lineUp
	if !l.add(v, twin, 0) {
		return v
	}
	next := 0
	result, _ := value.Substitute(v, func(v any) (any, bool) {
		next++
		return replace(v, l.twins[next-1])
	})
	return result
}

// lineUp lists the twin of each key and single value, in the order in which [value.Substitute] meets them.
type lineUp struct {
	twins []any
	nodes int
}

// add reports false for a value that contains itself, or is too large to walk.
func (l *lineUp) add(v, twin any, depth int) bool {
	if l.nodes++; depth > value.MaxDepth || l.nodes > value.MaxNodes {
		return false
	}
	parts, isCollection := value.Parts(v)
	if !isCollection {
		l.twins = append(l.twins, twin)
		return true
	}
	others, _ := value.Parts(twin)
	if d, ok := v.(*value.Dict); ok {
		others = entriesLike(d, twin)
	}
	if len(others) != len(parts) {
		others = slices.Repeat([]any{noTwin{}}, len(parts))
	}
	for i, part := range parts {
		if !l.add(part, others[i], depth+1) {
			return false
		}
	}
	return true
}

// entriesLike returns the keys and values of a dict's twin in the dict's order. The keys that differ are taken in turn.
func entriesLike(d *value.Dict, twin any) (parts []any) {
	other, _ := twin.(*value.Dict)
	if other.Len() != d.Len() {
		return nil
	}
	spare := slices.DeleteFunc(other.Keys(), d.Has)
	for _, key := range d.Keys() {
		if !other.Has(key) {
			key, spare = spare[0], spare[1:]
		}
		parts = append(parts, key, other.Get(key))
	}
	return parts
}
