// Package locate finds where a host is plugged in.
//
// [Parse] reads the question. [Read] is one device's part, behind the function net.locate.
// [Find] asks the fleet, and joins the replies into the edge ports.
package locate

import (
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"goproxy/internal/lazy"
)

// Kind is what a question was taken for.
type Kind string

// The kinds of question.
const (
	MAC         Kind = "mac"
	Address     Kind = "address"
	Prefix      Kind = "prefix"
	VLAN        Kind = "vlan"
	Description Kind = "description"
)

const (
	maxVLAN  = 4094
	maxQuery = 255 // characters; no platform's description is longer
)

// Query is a question. Only [Parse] makes one.
type Query struct {
	Kind Kind `json:"kind"`
	// Text is what is looked for, in one spelling.
	Text string `json:"text"`

	network netip.Prefix // of an address or a prefix
	vlan    int
}

var (
	vlanWord        = lazy.Regexp(`(?i)^vlan ?(\d+)$`)
	descriptionWord = lazy.Regexp(`(?i)^description (.+)$`)
	likeIPv4        = lazy.Regexp(`^\d+(?:\.\d+){3}(?:/[\d.]*)?$`)
	likeMAC         = lazy.Regexp(`^(?i:0x)?(?:[[:xdigit:]]{12}|[[:xdigit:]]{6}[-:. ][[:xdigit:]]{6}|` +
		`[[:xdigit:]]{4}(?:[-:. ][[:xdigit:]]{4}){2}|[[:xdigit:]]{2}(?: [[:xdigit:]]{2}){5}|[[:xdigit:]]{1,2}(?:[-:.][[:xdigit:]]{1,2}){5})$`)
)

// Parse reads a MAC, an address, a prefix or a VLAN. Anything else is a piece
// of a description, as is whatever follows the word "description".
func Parse(what string) (Query, error) {
	text := tidy(what)
	if piece := descriptionWord().FindStringSubmatch(text); piece != nil && utf8.RuneCountInString(piece[1]) <= maxQuery {
		return Query{Kind: Description, Text: piece[1]}, nil
	}
	switch {
	case text == "":
		return Query{}, errors.New("say what to find: a MAC, an address, a prefix, a VLAN or a piece of a description")
	case utf8.RuneCountInString(text) > maxQuery:
		return Query{}, fmt.Errorf("what to find may have at most %d characters", maxQuery)
	}
	bare := strings.Trim(text, `"'“”‘’[](),;. `) // as it is copied out of a sentence
	if mac, ok := parseMAC(bare); ok {
		return Query{Kind: MAC, Text: mac}, nil
	}
	if network, ok := parseNetwork(bare); ok && network.IsSingleIP() {
		return Query{Kind: Address, Text: network.Addr().String(), network: network}, nil
	} else if ok {
		return Query{Kind: Prefix, Text: network.String(), network: network}, nil
	}
	if likeIPv4().MatchString(bare) {
		return Query{}, fmt.Errorf("%s is no address or prefix; to find it as text, ask for 'description %[1]s'", bare)
	}
	number, named := bare, vlanWord().FindStringSubmatch(bare)
	if named != nil {
		number = named[1]
	}
	if id, err := strconv.ParseUint(number, 10, 16); err == nil && 1 <= id && id <= maxVLAN {
		return Query{Kind: VLAN, Text: strconv.Itoa(int(id)), vlan: int(id)}, nil
	} else if named != nil {
		return Query{}, fmt.Errorf("a VLAN is from 1 to %d, not %s", maxVLAN, number)
	}
	return Query{Kind: Description, Text: text}, nil
}

// tidy drops the invisible marks and the spare spaces that come with pasted text.
func tidy(text string) string {
	visible := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, text)
	return strings.Join(strings.Fields(visible), " ")
}

// parseMAC returns a MAC as the getters write it.
func parseMAC(text string) (string, bool) {
	const octets = 6
	text = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Dash, r) {
			return '-'
		}
		return r
	}, text)
	if !likeMAC().MatchString(text) {
		return "", false
	}
	groups := strings.FieldsFunc(strings.TrimPrefix(strings.ToLower(text), "0x"), func(r rune) bool { return strings.ContainsRune("-:. ", r) })
	for i, group := range groups {
		groups[i] = fmt.Sprintf("%0*s", 2*octets/len(groups), group) // BSD drops leading zeros
	}
	address, err := hex.DecodeString(strings.Join(groups, ""))
	return strings.ToUpper(net.HardwareAddr(address).String()), err == nil
}

func parseNetwork(text string) (netip.Prefix, bool) {
	if address, err := netip.ParseAddr(text); err == nil {
		address = address.Unmap().WithZone("")
		return netip.PrefixFrom(address, address.BitLen()), true
	}
	network, err := netip.ParsePrefix(text)
	if err == nil && network.IsSingleIP() {
		return parseNetwork(network.Addr().String())
	}
	return network.Masked(), err == nil
}

// String returns a text that [Parse] reads as the same question.
func (q Query) String() string {
	if q.Kind == VLAN || q.Kind == Description {
		return string(q.Kind) + " " + q.Text
	}
	return q.Text
}

// InWords says what the question was taken for.
func (q Query) InWords() string {
	switch q.Kind {
	case MAC:
		return "MAC " + q.Text
	case VLAN:
		return "VLAN " + q.Text
	case Description:
		return "'" + q.Text + "' in a description"
	default:
		return string(q.Kind) + " " + q.Text
	}
}

// isForNetwork reports whether the question is an address or a prefix.
func (q Query) isForNetwork() bool { return q.network.IsValid() }

// embeddedMAC returns the MAC that an IPv6 address was made from by EUI-64, if it was.
func (q Query) embeddedMAC() (string, bool) {
	b := q.network.Addr().As16()
	if q.Kind != Address || !q.network.Addr().Is6() || b[11] != 0xff || b[12] != 0xfe {
		return "", false
	}
	return parseMAC(net.HardwareAddr{b[8] ^ 2, b[9], b[10], b[13], b[14], b[15]}.String())
}
