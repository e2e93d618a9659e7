package python

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"goproxy/value"
)

var setMethods = sync.OnceValue(func() map[string]method[*value.Set] {
	return map[string]method[*value.Set]{
		"add":                         unary(func(s *value.Set, member any) (any, error) { return nil, addMember(s, member) }),
		"clear":                       plain(func(s *value.Set) any { *s = value.Set{}; return nil }),
		"copy":                        plain(func(s *value.Set) any { return value.NewSet(s.Members()...) }),
		"difference":                  combining(difference),
		"difference_update":           inPlace(combining(difference)),
		"discard":                     unary(setDiscard),
		"intersection":                combining(intersection),
		"intersection_update":         inPlace(combining(intersection)),
		"isdisjoint":                  relating(func(a, b *value.Set) bool { return !slices.ContainsFunc(b.Members(), a.Has) }),
		"issubset":                    relating(isSubset),
		"issuperset":                  relating(func(a, b *value.Set) bool { return isSubset(b, a) }),
		"pop":                         setPop,
		"remove":                      unary(setRemove),
		"symmetric_difference":        combining(symmetricDifference),
		"symmetric_difference_update": inPlace(combining(symmetricDifference)),
		"union":                       setUnion,
		"update":                      setUpdate,
	}
})

// SetOf is Python's set(iterable).
func SetOf(iterable any) (*value.Set, error) {
	s := &value.Set{}
	return s, addMembers(s, iterable)
}

func addMember(s *value.Set, member any) error {
	if err := cmp.Or(CheckKey(member), value.CheckItems(s.Len()+1)); err != nil {
		return err
	}
	s.Add(member)
	return nil
}

func addMembers(s *value.Set, iterable any) error {
	return Each(iterable, func(member any) error { return addMember(s, member) })
}

func setUpdate(s *value.Set, args value.Args) (any, error) {
	for _, iterable := range args.Positional {
		if err := addMembers(s, iterable); err != nil {
			return nil, err
		}
	}
	return nil, NoArguments(value.Args{Keywords: args.Keywords})
}

func setUnion(s *value.Set, args value.Args) (any, error) {
	union := value.NewSet(s.Members()...)
	_, err := setUpdate(union, args)
	return union, err
}

func setDiscard(s *value.Set, member any) (any, error) {
	found, err := Contains(s, member)
	if found {
		s.Delete(member)
	}
	return nil, err
}

func setRemove(s *value.Set, member any) (any, error) {
	if err := CheckKey(member); err != nil || s.Delete(member) {
		return nil, err
	}
	return nil, missingKey(member)
}

func setPop(s *value.Set, args value.Args) (any, error) {
	if err := NoArguments(args); err != nil {
		return nil, err
	}
	if s.Len() == 0 {
		return nil, errors.New("the set is empty")
	}
	member := s.Members()[0]
	s.Delete(member)
	return member, nil
}

// combining makes a method that folds any number of iterables into a new set.
func combining(combine func(a, b *value.Set) *value.Set) method[*value.Set] {
	return func(s *value.Set, args value.Args) (any, error) {
		result := value.NewSet(s.Members()...)
		for _, iterable := range args.Positional {
			other, err := SetOf(iterable)
			if err != nil {
				return nil, err
			}
			result = combine(result, other)
			if err := value.CheckItems(result.Len()); err != nil {
				return nil, err
			}
		}
		return result, NoArguments(value.Args{Keywords: args.Keywords})
	}
}

// inPlace makes a method that stores the result of another in its receiver.
func inPlace(m method[*value.Set]) method[*value.Set] {
	return func(s *value.Set, args value.Args) (any, error) {
		result, err := m(s, args)
		if result, ok := result.(*value.Set); ok && err == nil {
			*s = *result
		}
		return nil, err
	}
}

func relating(holds func(a, b *value.Set) bool) method[*value.Set] {
	return unary(func(s *value.Set, iterable any) (any, error) {
		other, err := SetOf(iterable)
		return err == nil && holds(s, other), err
	})
}

func isSubset(a, b *value.Set) bool { return difference(a, b).Len() == 0 }

func difference(a, b *value.Set) *value.Set {
	return value.NewSet(slices.DeleteFunc(a.Members(), b.Has)...)
}

func intersection(a, b *value.Set) *value.Set { return difference(a, difference(a, b)) }

func symmetricDifference(a, b *value.Set) *value.Set {
	return value.NewSet(append(difference(a, b).Members(), difference(b, a).Members()...)...)
}
