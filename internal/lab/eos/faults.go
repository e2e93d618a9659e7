package eos

import (
	"cmp"
	"io"
	"net/http"

	"goproxy/internal/lab/fault"
)

// Request is a call to /command-api or gNMI, or a typed line.
type Request = fault.Request

// Fault is what happens to a request, as on every platform.
type Fault = fault.Fault

// FaultKind is a way for a request to go wrong.
type FaultKind = fault.Kind

// The kinds of fault.
const (
	NoFault    = fault.None
	Drop       = fault.Drop
	Hang       = fault.Hang
	Garble     = fault.Garble
	HTTPStatus = fault.HTTPStatus
)

// Reject makes command authorisation refuse each API command for which refuse is true; nil clears it.
func (s *Switch) Reject(refuse func(command string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reject = refuse
}

// receive counts a request and returns its fault.
func (s *Switch) receive(commands []apiCommand) Fault {
	lines := make([]string, len(commands))
	for i, c := range commands {
		lines[i] = c.Line
	}
	return s.Receive(lines...)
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
