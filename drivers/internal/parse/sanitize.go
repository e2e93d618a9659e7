package parse

import (
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/internal/lazy"
)

const removed = "<removed>"

// Sanitize puts <removed> in the place of private keys, and of the secrets that it is shown in each line.
func Sanitize(config string, secrets func(line string) []drivers.Span) string {
	var clean strings.Builder
	inKey := false
	for whole := range strings.Lines(config) {
		line := strings.TrimRight(whole, "\r\n")
		ending := whole[len(line):]
		switch {
		case strings.Contains(line, "PRIVATE KEY-----") && !privateKey().MatchString(line):
			inKey = strings.Contains(line, "BEGIN")
		case inKey:
			line = removed
		default:
			line = sanitizeLine(line, secrets(line))
		}
		clean.WriteString(line + ending)
	}
	return clean.String()
}

// secretTail matches the lines of which NAPALM hides the whole end, not one word.
var secretTail = lazy.Regexp(`^(\s*(?:snmp-server community|tacacs-server (?:.+ )?key|.*key 7|key-string|neighbor \S+ password|` +
	`ip ospf (?:authentication-key|message-digest-key \d+ md5)|vrrp \d+ authentication text)) .+$`)

func sanitizeLine(line string, secrets []drivers.Span) string {
	done := strings.Contains(line, removed)
	for _, secret := range slices.Backward(secrets) {
		line = line[:secret.Start] + removed + line[secret.End:]
	}
	if done {
		return line
	}
	return secretTail().ReplaceAllString(line, "$1 "+removed)
}
