package eos

import (
	"cmp"
	"io"
	"net/http"
)

// A Request is a call to /command-api, as a fault injector sees it.
type Request struct {
	Number   int // counts from 1
	Commands []string
}

// A FaultKind is a way for a request to go wrong.
type FaultKind int

// The kinds of fault.
const (
	NoFault    FaultKind = iota
	Drop                 // close the connection with no reply
	Hang                 // say nothing until the client goes or the server closes
	Garble               // answer 200 with JSON that is cut short
	HTTPStatus           // answer with Fault.Status, or else 500
)

// A Fault is what happens to one request.
type Fault struct {
	Kind   FaultKind
	After  bool // the switch runs the commands first, and only the reply is lost
	Status int
}

// Inject has decide pick a fault for each request; nil clears it. It is called
// without the switch's lock, so it may block or call Exec.
func (s *Switch) Inject(decide func(Request) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inject = decide
}

// Reject makes command authorisation refuse each API command for which refuse is true; nil clears it.
func (s *Switch) Reject(refuse func(command string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reject = refuse
}

// Requests returns how many calls have reached /command-api, failed ones included.
func (s *Switch) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// receive counts a request and returns its fault.
func (s *Switch) receive(commands []apiCommand) Fault {
	s.mu.Lock()
	s.requests++
	request, decide := Request{Number: s.requests}, s.inject
	s.mu.Unlock()
	if decide == nil {
		return Fault{}
	}
	for _, c := range commands {
		request.Commands = append(request.Commands, c.Line)
	}
	return decide(request)
}

func (s *Switch) authorize(command string) error {
	s.mu.Lock()
	refuse := s.reject
	s.mu.Unlock()
	if refuse != nil && refuse(command) {
		return &refusal{codeUnauthorized, "Authorization denied for command '" + command + "'"}
	}
	return nil
}

func (f Fault) strike(w http.ResponseWriter, r *http.Request) {
	switch f.Kind {
	case Garble:
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"jsonrpc": "2.0", "result": [{"outp`)
	case HTTPStatus:
		status := cmp.Or(f.Status, http.StatusInternalServerError)
		http.Error(w, http.StatusText(status), status)
	case Hang:
		<-r.Context().Done()
		dropConnection()
	default:
		dropConnection()
	}
}

// dropConnection uses net/http's own way to end a connection with no reply and no log.
func dropConnection() { panic(http.ErrAbortHandler) }
