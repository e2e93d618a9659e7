package eos

import (
	"cmp"
	"io"
	"net/http"

	"goproxy/internal/lab/fault"
)

// Request is a call to /command-api or gNMI, or a typed line.
type Request = fault.Request

// The faults are those of every platform.
type (
	FaultKind = fault.Kind
	Fault     = fault.Fault
)

// The kinds of fault.
const (
	NoFault    = fault.None
	Drop       = fault.Drop
	Hang       = fault.Hang
	Garble     = fault.Garble
	HTTPStatus = fault.HTTPStatus
)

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

func strike(f Fault, w http.ResponseWriter, r *http.Request) {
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
