package fault

import "sync"

// An Injector counts a switch's requests, and gives each its fault. The zero
// value gives none. It is safe for concurrent use.
type Injector struct {
	mu       sync.Mutex
	requests int
	refused  int
	decide   func(Request) Fault
}

// Inject has decide pick a fault for each request; nil clears it. It is called
// without any lock, so it may block or use the switch.
func (in *Injector) Inject(decide func(Request) Fault) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.decide = decide
}

// Requests returns how many requests have arrived, failed ones included.
func (in *Injector) Requests() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.requests
}

// Receive counts a request and returns its fault.
func (in *Injector) Receive(commands ...string) Fault {
	in.mu.Lock()
	in.requests++
	request, decide := Request{Number: in.requests, Commands: commands}, in.decide
	in.mu.Unlock()
	if decide == nil {
		return Fault{}
	}
	return decide(request)
}

// CountLogin records whether a password was admitted, and returns that.
func (in *Injector) CountLogin(admitted bool) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !admitted {
		in.refused++
	}
	return admitted
}

// FailedLogins returns how many wrong passwords have been sent.
func (in *Injector) FailedLogins() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.refused
}
