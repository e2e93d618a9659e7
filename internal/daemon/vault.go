package daemon

import (
	"time"

	"goproxy/internal/parallel"
)

// renewVaultToken keeps the login to Vault alive between jobs. Without a Vault
// it sleeps until an event, such as a reload, may have brought one.
func (s *Service) renewVaultToken() {
	due := time.NewTimer(0)
	defer due.Stop()
	defer s.Observe(func(Event) { due.Reset(0) })()
	for {
		if _, err := parallel.Receive(s.life, due.C); err != nil {
			return
		}
		if s.Runtime().Snapshot().Secrets().RenewVaultToken(s.life) {
			due.Reset(time.Second)
		}
	}
}
