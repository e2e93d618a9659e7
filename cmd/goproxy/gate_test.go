package main

import (
	"sync"
	"testing"
)

// gate keeps requests waiting until release is called, or the test ends.
type gate struct {
	arrived, released chan struct{}
	arrive, release   func()
}

func newGate(t *testing.T) *gate {
	g := &gate{arrived: make(chan struct{}), released: make(chan struct{})}
	g.arrive = sync.OnceFunc(func() { close(g.arrived) })
	g.release = sync.OnceFunc(func() { close(g.released) })
	t.Cleanup(g.release)
	return g
}

func (g *gate) wait() {
	g.arrive()
	<-g.released
}

func (g *gate) isReached() bool {
	select {
	case <-g.arrived:
		return true
	default:
		return false
	}
}
