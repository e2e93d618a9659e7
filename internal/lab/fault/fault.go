// Package fault names the ways in which a simulated switch, of any platform, can
// be made to fail a request.
package fault

import (
	"cmp"
	"io"
	"net/http"
	"sync/atomic"
)

// A Request is one exchange with a switch: a call to its API, a NETCONF RPC, or a typed line.
type Request struct {
	Number   int // counts from 1
	Commands []string
}

// A Kind is a way for a request to go wrong.
type Kind int

// The kinds of fault.
const (
	None       Kind = iota
	Drop            // close the connection with no reply
	Hang            // say nothing until the client goes or the server closes
	Garble          // answer with a reply that is cut short
	HTTPStatus      // answer with Fault.Status, or else 500
)

// A Fault is what happens to one request.
type Fault struct {
	Kind   Kind
	After  bool // the switch runs the commands first, and only the reply is lost
	Status int
}

// Runs reports whether the switch carries out the request, whatever happens to the reply.
func (f Fault) Runs() bool { return f.Kind == None || f.After }

// FailHTTP answers a request as the fault says. Garbled is the start of a reply.
func (f Fault) FailHTTP(w http.ResponseWriter, r *http.Request, garbled string) {
	switch f.Kind {
	case Garble:
		_, _ = io.WriteString(w, garbled)
	case HTTPStatus:
		status := cmp.Or(f.Status, http.StatusInternalServerError)
		http.Error(w, http.StatusText(status), status)
	case Hang:
		<-r.Context().Done()
		DropHTTP()
	default:
		DropHTTP()
	}
}

// DropHTTP ends the handler's connection in net/http's own way, with no reply and no log.
func DropHTTP() { panic(http.ErrAbortHandler) }

// An Injector counts a switch's requests, and gives each its fault. The zero
// value gives none. It is safe for concurrent use.
type Injector struct {
	requests, admitted, refused atomic.Int64
	decide                      atomic.Value // a func(Request) Fault
}

// Inject has decide pick a fault for each request; nil clears it. It is called
// without any lock, so it may block or use the switch.
func (in *Injector) Inject(decide func(Request) Fault) { in.decide.Store(decide) }

// Requests returns how many requests have arrived, failed ones included.
func (in *Injector) Requests() int { return int(in.requests.Load()) }

// Receive counts a request and returns its fault.
func (in *Injector) Receive(commands ...string) Fault {
	decide, _ := in.decide.Load().(func(Request) Fault)
	number := int(in.requests.Add(1))
	if decide == nil {
		return Fault{}
	}
	return decide(Request{Number: number, Commands: commands})
}

// CountLogin records whether a password was admitted, and returns that.
func (in *Injector) CountLogin(admitted bool) bool {
	if admitted {
		in.admitted.Add(1)
	} else {
		in.refused.Add(1)
	}
	return admitted
}

// Logins returns how many right passwords have been sent. On a real switch each is a question to its AAA server.
func (in *Injector) Logins() int { return int(in.admitted.Load()) }

// FailedLogins returns how many wrong passwords have been sent.
func (in *Injector) FailedLogins() int { return int(in.refused.Load()) }
