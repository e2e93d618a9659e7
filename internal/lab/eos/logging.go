package eos

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxLogLines is the size of the log buffer, which wraps.
const maxLogLines = 256

// terminalOf is how a message names a client's line. The simulator keeps no addresses.
const terminalOf = "vty3 (192.0.2.1)"

type logLine struct {
	at   time.Time
	text string
}

// syslog adds a message about the config to the log buffer.
func (s *Switch) syslog(mnemonic, format string, args ...any) {
	now := s.options.Now()
	text := fmt.Sprintf("%s %s ConfigAgent: %%SYS-5-%s: %s\n", now.UTC().Format(time.Stamp), hostname(s.running), mnemonic, fmt.Sprintf(format, args...))
	s.log = append(s.log, logLine{now, text})
	s.log = slices.Delete(s.log, 0, max(0, len(s.log)-maxLogLines))
}

func (c *cli) showLogging(in call) (reply, error) {
	count, _ := strconv.Atoi(in.words[3]) // the pattern has checked it
	if count < 1 || count > 9999 {
		return reply{}, &refusal{kindInvalid, "Invalid input"}
	}
	unit := map[string]time.Duration{"seconds": time.Second, "minutes": time.Minute, "hours": time.Hour, "days": 24 * time.Hour}[in.last()]
	var text strings.Builder
	for _, line := range c.sw.log {
		if c.sw.options.Now().Sub(line.at) <= time.Duration(count)*unit {
			text.WriteString(line.text)
		}
	}
	return reply{text: text.String()}, nil
}
