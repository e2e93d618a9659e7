package nxos

import (
	"fmt"
	"strings"
	"time"

	"goproxy/internal/lab/internal/cisco"
)

// showAccounting prints who has changed the config. The simulator keeps no commands, so "..." stands for each.
func showAccounting(s *cisco.Session, words []string) (cisco.Reply, error) {
	start, err := time.Parse("2006 Jan 2 15:04:05", strings.Join(words[4:], " "))
	var log strings.Builder
	for _, change := range s.Changes {
		if !change.At.Before(start) {
			fmt.Fprintf(&log, "%s:type=update:id=192.0.2.1@pts/0:user=%s:cmd=configure terminal ; ... (SUCCESS)\n", change.At.UTC().Format(time.ANSIC), change.User)
		}
	}
	return cisco.Reply{Text: log.String()}, err
}
