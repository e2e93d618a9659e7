package show

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
)

const removed = "<removed>"

// Config sanitizes both configs here, since EOS does so only for the running
// one, and what it hides there depends on the release.
func (s Switch) Config(ctx context.Context, store drivers.Store, form getters.ConfigForm) (string, error) {
	command := "show " + string(store) + "-config"
	if form.Full && store == drivers.Running {
		command += " all"
	}
	if form.Sanitized && store == drivers.Running {
		command += " sanitized"
	}
	config, err := s.text(ctx, command)
	if form.Sanitized {
		config = s.sanitize(config)
	}
	return config, err
}

func (s Switch) sanitize(config string) string {
	var clean strings.Builder
	inKey := false
	for whole := range strings.Lines(config) {
		line := strings.TrimRight(whole, "\r\n")
		ending := whole[len(line):]
		switch {
		case strings.Contains(line, "PRIVATE KEY-----"):
			inKey = strings.Contains(line, "BEGIN")
		case inKey:
			line = removed
		default:
			line = s.sanitizeLine(line)
		}
		clean.WriteString(line + ending)
	}
	return clean.String()
}

// secretTail matches the lines of which NAPALM hides the whole end, not one word.
var secretTail = regexp.MustCompile(`^(\s*(?:` + strings.Join([]string{
	`snmp-server community`, `tacacs-server (?:.+ )?key`, `.*key 7`, `key-string`, `neighbor \S+ password`,
	`ip ospf (?:authentication-key|message-digest-key \d+ md5)`, `vrrp \d+ authentication text`,
}, "|") + `)) .+$`)

func (s Switch) sanitizeLine(line string) string {
	done := strings.Contains(line, removed)
	for _, secret := range slices.Backward(s.Secrets(line)) {
		line = line[:secret.Start] + removed + line[secret.End:]
	}
	if done {
		return line
	}
	return secretTail.ReplaceAllString(line, "$1 "+removed)
}
