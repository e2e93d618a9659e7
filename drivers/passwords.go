package drivers

import (
	"sync/atomic"
)

// Passwords are those that a login may try, and which of them last worked. They are safe for concurrent use.
type Passwords struct {
	all     []string
	current atomic.Int32
}

// NewPasswords returns one or more passwords that are tried in the given order.
func NewPasswords(all ...string) *Passwords { return &Passwords{all: all} }

// All returns the passwords in their order, or nil for a nil value.
func (p *Passwords) All() []string {
	if p == nil {
		return nil
	}
	return p.all
}

// Try calls login with the password that last worked and, for as long as the device refuses it,
// once with each of the others. It returns the last error.
func (p *Passwords) Try(login func(password string) (refused bool, err error)) error {
	first := int(p.current.Load())
	refused, err := login(p.all[first])
	for i := 0; refused && i < len(p.all); i++ {
		if i == first {
			continue
		}
		if refused, err = login(p.all[i]); !refused {
			p.current.Store(int32(i))
		}
	}
	return err
}

// UsesOld reports whether the password that last worked is not the first.
func (p *Passwords) UsesOld() bool { return p != nil && p.current.Load() > 0 }

// Rewind has the next login start with the first password, as is right after a change that may have set it.
func (p *Passwords) Rewind() {
	if p != nil {
		p.current.Store(0)
	}
}
