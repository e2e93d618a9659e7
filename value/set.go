package value

// Set is a mutable set of [Hashable] values. Unlike Python's it keeps insertion
// order, so that a template gives the same config every time.
type Set struct {
	members Dict
}

// NewSet returns a set of the given members.
func NewSet(members ...any) *Set {
	s := &Set{}
	for _, member := range members {
		s.Add(member)
	}
	return s
}

// Len returns the number of members.
func (s *Set) Len() int { return s.members.Len() }

// Has reports whether v is a member.
func (s *Set) Has(v any) bool { return s.members.Has(v) }

// Add makes v a member.
func (s *Set) Add(v any) { s.members.Set(v, nil) }

// Delete removes v, and reports whether it was a member.
func (s *Set) Delete(v any) bool {
	_, found := s.members.Delete(v)
	return found
}

// Members returns the members in order.
func (s *Set) Members() []any { return s.members.Keys() }
