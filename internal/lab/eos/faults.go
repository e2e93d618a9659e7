package eos

import (
	"goproxy/internal/lab/eos/internal/config"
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

func (s *Switch) authorize(command string) error {
	s.mu.Lock()
	refuse := s.reject
	s.mu.Unlock()
	if refuse != nil && refuse(command) {
		return &refusal{kindUnauthorized, "Authorization denied for command '" + command + "'"}
	}
	return nil
}

func (c *cli) runAuthorized(command config.Command) (reply, error) {
	if err := c.sw.authorize(command.Line); err != nil {
		return reply{}, err
	}
	return c.run(command)
}
