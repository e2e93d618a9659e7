package show

import (
	"encoding/hex"
	"fmt"
	"iter"
	"math"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"goproxy/drivers/getters"
)

// words are those of one line of output.
type words []string

func linesOf(text string) iter.Seq[words] {
	return func(yield func(words) bool) {
		for line := range strings.Lines(text) {
			if w := strings.Fields(line); len(w) > 0 && !yield(w) {
				return
			}
		}
	}
}

// at returns the word at index i, or "" past the end.
func (w words) at(i int) string {
	if i < len(w) {
		return w[i]
	}
	return ""
}

// cut returns the words after a prefix, if they have it.
func (w words) cut(prefix ...string) (rest words, found bool) {
	if len(w) < len(prefix) || !slices.Equal(w[:len(prefix)], prefix) {
		return w, false
	}
	return w[len(prefix):], true
}

// after returns the word that follows a keyword, or "".
func (w words) after(keyword string) string {
	if i := slices.Index(w, keyword); i >= 0 {
		return w.at(i + 1)
	}
	return ""
}

func intOr(text string, fallback int) int {
	if i, err := strconv.Atoi(text); err == nil {
		return i
	}
	return fallback
}

// floatOr takes only finite numbers, since JSON has no others.
func floatOr(text string, fallback float64) float64 {
	if f, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return f
	}
	return fallback
}

// asNumber reads an AS number, plain or dotted, or returns 0.
func asNumber(text string) int {
	if high, low, dotted := strings.Cut(text, "."); dotted {
		return intOr(high, 0)<<16 + intOr(low, 0)
	}
	return intOr(text, 0)
}

// mac writes a MAC address as NAPALM does. Any other text stays as it is.
func mac(text string) string {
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

// ip writes an IP address in its shortest form. Any other text stays as it is.
func ip(text string) string {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.String()
	}
	return text
}

// safeWord means nothing special to the CLI or to bash, and is not an option.
var safeWord = regexp.MustCompile(`^[\w:][\w.:/%-]{0,252}$`)

// checkWord refuses an argument that could add to a command. It may be empty.
func checkWord(name, text string) error {
	if text != "" && !safeWord.MatchString(text) {
		return fmt.Errorf("%w: %s must be one word of letters, digits and _.:/%%-, not %q", getters.ErrArgument, name, text)
	}
	return nil
}
