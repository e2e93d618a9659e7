package rig

import (
	"sync"
	"testing"
)

// Gate keeps requests waiting until Release is called, or the test ends.
type Gate struct {
	Arrived, released chan struct{}
	arrive, Release   func()
}

// NewGate returns a closed gate.
func NewGate(t *testing.T) *Gate {
	g := &Gate{Arrived: make(chan struct{}), released: make(chan struct{})}
	g.arrive = sync.OnceFunc(func() { close(g.Arrived) })
	g.Release = sync.OnceFunc(func() { close(g.released) })
	t.Cleanup(g.Release)
	return g
}

// Wait closes Arrived, and blocks until the gate is released.
func (g *Gate) Wait() {
	g.arrive()
	<-g.released
}
