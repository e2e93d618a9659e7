package engine

// Guard is what [Functions] implement if there are names that a template must not even ask about.
type Guard interface {
	// Guard returns why neither answer of Has would be right for a name, or nil.
	Guard(name string) error
}

// Ask is [Request.Has] for a template that asks. Operators have no way to fail
// here, so it stops the render with a panic, as a limit does.
func (r *Request) Ask(name string) bool {
	if guard, ok := r.Functions.(Guard); ok {
		if err := guard.Guard(name); err != nil {
			panic(err)
		}
	}
	return r.Has(name)
}
