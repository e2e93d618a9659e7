// Package parse has what every platform's getters need: it reads the words
// that a device prints into NAPALM's forms, checks the words that go into a
// command, and takes the secrets out of a config.
package parse

import (
	"encoding/hex"
	"fmt"
	"math"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/internal/lazy"
	"goproxy/value"
)

// DefaultVRF is that of a port or a route that names none.
const DefaultVRF = "default"

// GlobalVRF is the getters' name for it.
const GlobalVRF = "global"

// Find returns the first group of the first match, trimmed, or "".
func Find(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return strings.TrimSpace(match[1])
	}
	return ""
}

// FindAll returns the first group of every match.
func FindAll(pattern *regexp.Regexp, text string) []string {
	return value.Map(pattern.FindAllStringSubmatch(text, -1), func(match []string) string { return match[1] })
}

// IntOr reads a whole number, or returns the fallback.
func IntOr(text string, fallback int) int {
	if i, err := strconv.Atoi(text); err == nil {
		return i
	}
	return fallback
}

// FloatOr takes only finite numbers, since JSON has no others.
func FloatOr(text string, fallback float64) float64 {
	if f, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return f
	}
	return fallback
}

// MAC writes a MAC address as NAPALM does. Any other text stays as it is.
func MAC(text string) string {
	const digits = 12
	groups := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(".:-", r) })
	if n := len(groups); n != 3 && n != 6 && (n != 1 || len(text) != digits) {
		return text
	}
	for i, group := range groups {
		groups[i] = fmt.Sprintf("%0*s", digits/len(groups), group) // some releases drop leading zeros
	}
	address, err := hex.DecodeString(strings.Join(groups, ""))
	if err != nil || len(address) != digits/2 {
		return text
	}
	return strings.ToUpper(net.HardwareAddr(address).String())
}

// IP writes an IP address in its shortest form. Any other text stays as it is.
func IP(text string) string {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.String()
	}
	return text
}

// safeWord means nothing special to the CLI or to bash, and is not an option.
var safeWord = lazy.Regexp(`^[\w:][\w.:/%-]{0,252}$`)

// CheckWord refuses an argument that could add to a command. It may be empty.
func CheckWord(name, text string) error {
	if text != "" && !safeWord().MatchString(text) {
		return fmt.Errorf("%w: %s must be one word of letters, digits and _.:/%%-, not %q", getters.ErrArgument, name, text)
	}
	return nil
}

// CheckReads refuses commands unless all are known to only read, as [drivers.ErrNotSent].
func CheckReads(syntax drivers.Syntax, commands []string) error {
	for _, command := range commands {
		if !syntax.Reads(command) {
			return drivers.NotSent(fmt.Errorf("%q is not known to only read", command))
		}
	}
	return nil
}

// ASNumber reads an AS number, plain or dotted, or returns 0.
func ASNumber(text string) int {
	if high, low, dotted := strings.Cut(text, "."); dotted {
		return IntOr(high, 0)<<16 + IntOr(low, 0)
	}
	return IntOr(text, 0)
}
