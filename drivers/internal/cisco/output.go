package cisco

import (
	"strings"

	"goproxy/internal/lazy"
)

// This file reads what a device prints about a command. No list of that can be complete.
var (
	knownRefusal = lazy.Regexp(`(?i)^%? ?(error\b|syntax error|command (rejected|failed|authorization failed)|bad (mask|secret|password)|` +
		`invalid (input|command|range|value|number|vlan|interface|ip)|(incomplete|ambiguous|unknown|unrecognized) command|permission denied|` +
		`failed to |cannot |no such file|wrong password|duplicate sequence number|vtp vlan configuration not allowed|user not present|` +
		`no corresponding .* configured|baud rate of console should)`)
	// knownNotice follows a command that has worked.
	knownNotice = lazy.Regexp(`(?i)^%? ?(warning: portfast should only|portfast (has been|will be) configured|(access|voice) vlan does not exist\. creating|` +
		`applying vlan changes|interface .* (removed due to|set to default configuration)|ip(v[46])? addresses from all interfaces in vrf .* removed|` +
		`the key modulus size|generating \d+ bit|you already have .* keys|they will be replaced|ospf: reference bandwidth is changed|` +
		`default route without gateway|login disabled on line|warning: command has been added|configuring snmpv3 usm user|` +
		`setting device to vtp|device mode already vtp|changing vtp domain name|domain name already set)`)
	caution    = lazy.Regexp(`(?i)^\W*(warning|note\b|info\b)`)
	logMessage = lazy.Regexp(`^(\d+: )?([^%]*\d[^%]*)?%[A-Z0-9_]+(-[A-Z0-9_]+)?-\d-[A-Z0-9_]+ ?:`)
	complaint  = lazy.Regexp(`(?i)fail|error|invalid|illegal|denied|reject|refus|wrong|unable|unsupported|cannot|n't\b|\b(not|must|too)\b|` +
		`exceed|conflict|insufficient|mismatch|ignor|abort|in use`)
	// absence answers a "no" that has nothing to take away.
	absence = lazy.Regexp(`(?i)not (found|exist|present|configured|enabled|defined)|n't exist|no (such|matching)`)
)

// IsRefusal reports whether a line of output is known to refuse its command.
func IsRefusal(line string) bool { return knownRefusal().MatchString(line) }

// IsLog reports whether a line of output is a log message, which may come at any moment.
func IsLog(line string) bool { return logMessage().MatchString(line) }

// IsAlarm reports whether a line of output has the percent sign of an error, and is not known to be anything else.
func IsAlarm(line string) bool {
	return strings.HasPrefix(line, "%") && !knownNotice().MatchString(line) && !caution().MatchString(line) && !IsLog(line)
}

// Remarks returns the lines of an output that may be about its command.
func Remarks(output string) string {
	var lines []string
	for line := range strings.Lines(output) {
		if line = strings.TrimSpace(line); line != "" && line != "^" && !IsLog(line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// soundsRefused goes by the words of an output, for when nothing else can tell.
func soundsRefused(output string) bool {
	for line := range strings.SplitSeq(output, "\n") {
		if IsAlarm(line) || complaint().MatchString(line) && !knownNotice().MatchString(line) {
			return true
		}
	}
	return false
}

// isReassuring reports whether an output is known to follow a line that the device has taken.
func isReassuring(output string) bool {
	return knownNotice().MatchString(output) && !soundsRefused(output)
}
