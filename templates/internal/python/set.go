package python

import (
	"errors"
	"slices"

	"goproxy/value"
)

func setMethod(name string) method[*value.Set] {
	switch name {
	case "add":
		return unary(func(s *value.Set, member any) (any, error) { return nil, addMember(s, member) })
	case "clear":
		return plain(func(s *value.Set) any { *s = value.Set{}; return nil })
	case "copy":
		return plain(func(s *value.Set) any { return value.NewSet(s.Members()...) })
	case "difference":
		return combining(difference)
	case "difference_update":
		return inPlace(combining(difference))
	case "discard":
		return unary(setDiscard)
	case "intersection":
		return combining(intersection)
	case "intersection_update":
		return inPlace(combining(intersection))
	case "isdisjoint":
		return relating(func(a, b *value.Set) bool { return !slices.ContainsFunc(b.Members(), a.Has) })
	case "issubset":
		return relating(isSubset)
	case "issuperset":
		return relating(func(a, b *value.Set) bool { return isSubset(b, a) })
	case "pop":
		return setPop
	case "remove":
		return unary(setRemove)
	case "symmetric_difference":
		return combining(symmetricDifference)
	case "symmetric_difference_update":
		return inPlace(combining(symmetricDifference))
	case "union":
		return setUnion
	case "update":
		return setUpdate
	}
	return nil
}

// SetOf is Python's set(iterable).
func SetOf(iterable any) (*value.Set, error) {
	s := &value.Set{}
	return s, addMembers(s, iterable)
}

func addMember(s *value.Set, member any) error {
	if err := CheckKey(member); err != nil {
		return err
	}
	if err := value.CheckItems(s.Len() + 1); err != nil {
		return err
	}
	s.Add(member)
	return nil
}

func addMembers(s *value.Set, iterable any) error {
	members, err := Iterate(iterable)
	if err != nil {
		return err
	}
	for _, member := range members {
		if err := addMember(s, member); err != nil {
			return err
		}
	}
	return nil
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
	if err := CheckKey(member); err != nil {
		return nil, err
	}
	if !s.Delete(member) {
		return nil, missingKey(member)
	}
	return nil, nil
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
