// Package fault names the ways in which a simulated switch, of any platform, can
// be made to fail a request.
package fault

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
