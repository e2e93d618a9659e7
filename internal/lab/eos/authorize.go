package eos

import (
	"goproxy/internal/lab/eos/internal/config"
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
