// Package acl compares the entries of ACLs and prefix lists, which EOS, IOS and
// NX-OS take in several spellings and print in one.
package acl

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"goproxy/netconfig/conftree"
)

// These are parts of patterns, as [conftree.Words.Match] reads them.
const (
	// Actions are the words that start an entry.
	Actions   = "p/ermit|den/y|rem/ark"
	operators = "eq|neq|lt|gt|ra/nge"
	flags     = "ack|fin|psh|rst|syn|urg|est/ablished|frag/ments|tracked|log|log-input"
	keywords  = Actions + "|" + operators + "|" + flags + "|an/y|ho/st|ip|ipv6|ge|le|ttl|dscp"
	// namers are followed by a name that the user chose.
	namers = "object-group|addrgroup|portgroup|field-set|nexthop-group|time-range|reflect"
)

// Meaning returns the form that the spellings of an entry share. The entry is without its sequence number.
func Meaning(entry string) string {
	f := strings.Fields(entry)
	if conftree.Keywords(entry).Like("rem/ark") {
		return strings.Join(append([]string{"remark"}, f[1:]...), " ")
	}
	var words []string
	inPorts := false
	for len(f) > 0 {
		word, used := strings.ToLower(f[0]), 1
		port := cmp.Or(numberOf(ports, word), word)
		switch last := words[max(len(words)-1, 0):]; {
		case conftree.Words(last).Like(namers):
			word = strconv.Quote(f[0])
		case inPorts && conftree.IsNumber(port):
			word = port
		case len(words) == 1 && numberOf(protocols, word) != "":
			word = numberOf(protocols, word)
		case slices.Contains(last, "dscp"):
			word = cmp.Or(numberOf(codePoints, word), word)
		case len(words) > 1 && words[1] == numberOf(protocols, "icmp") && numberOf(icmpTypes, word) != "":
			word = strings.ReplaceAll(numberOf(icmpTypes, word), ",", " ")
		default:
			word, used = operand(f)
			inPorts = conftree.Choose(operators, word) != ""
		}
		if f = f[used:]; word != "host" {
			words = append(words, word)
		}
	}
	end := len(words)
	for end > 0 && conftree.Choose(flags, words[end-1]) != "" {
		end--
	}
	slices.Sort(words[end:])
	return strings.Join(withLengths(words, strings.Contains(entry, ":")), " ")
}

// operand reads the keyword or the address that some words start with, and returns how many it takes.
func operand(f []string) (word string, used int) {
	word = strings.ToLower(f[0])
	if keyword := conftree.Choose(keywords, word); keyword != "" {
		return strings.Replace(keyword, "/", "", 1), 1
	}
	if prefix, err := netip.ParsePrefix(word); err == nil {
		return network(prefix), 1
	}
	if mac, err := net.ParseMAC(word); err == nil && len(mac) == 6 {
		return mac.String(), 1
	}
	address, err := netip.ParseAddr(word)
	if err != nil {
		return word, 1
	}
	if len(f) > 1 && address.Is4() {
		if wildcard, err := netip.ParseAddr(f[1]); err == nil && wildcard.Is4() {
			return masked(address, wildcard), 2
		}
	}
	return network(netip.PrefixFrom(address, address.BitLen())), 1
}

func network(prefix netip.Prefix) string {
	if prefix.Bits() == 0 {
		return "any"
	}
	return prefix.Masked().String()
}

func masked(address, wildcard netip.Addr) string {
	bytes, mask := address.As4(), wildcard.As4()
	for i := range mask {
		mask[i] = ^mask[i]
		bytes[i] &= mask[i]
	}
	if ones, bits := net.IPMask(mask[:]).Size(); bits > 0 {
		return network(netip.PrefixFrom(address, ones))
	}
	return fmt.Sprint(netip.AddrFrom4(bytes), "/", wildcard)
}

// withLengths gives an entry of a prefix list the least and the greatest length that it matches.
func withLengths(w conftree.Words, isIPv6 bool) conftree.Words {
	if !w.Like("* * ge|le|eq # $", "* * ge|le # ge|le # $") {
		return w
	}
	_, own, _ := strings.Cut(w[1], "/")
	own, most := cmp.Or(own, "0"), cmp.Or(w.After("eq"), w.After("le"), "all")
	least := cmp.Or(w.After("eq"), w.After("ge"), own)
	if least == own && most == own {
		return w[:2]
	}
	if most == "128" || most == "32" && !isIPv6 {
		most = "all"
	}
	return append(w[:2], least+".."+most)
}

// MayEqual reports whether two meanings differ only where one has a name that we do not know, and the other a number.
func MayEqual(a, b string) bool {
	return a != b && !strings.HasPrefix(a, "remark") && slices.EqualFunc(strings.Fields(a), strings.Fields(b), func(a, b string) bool {
		return a == b || conftree.IsNumber(a) && isUnknownName(b) || conftree.IsNumber(b) && isUnknownName(a)
	})
}

// HasUnknownName reports whether a meaning has a word that may stand for a number.
func HasUnknownName(meaning string) bool {
	return slices.ContainsFunc(strings.Fields(meaning), isUnknownName)
}

func isUnknownName(word string) bool {
	return unicode.IsLetter(rune(word[0])) && !strings.Contains(word, ":") && conftree.Choose(keywords, word) == ""
}

// Binding returns what a line sets if it binds a filter in one direction, where only one can be. Otherwise it returns "".
func Binding(line string) string {
	if !strings.Contains(line, " in") && !strings.Contains(line, " out") {
		return ""
	}
	w := conftree.Keywords(line)
	n := w.Match("neighbor * route-map|prefix-list|filter-list|distribute-list * in|out", "route-map|prefix-list|filter-list|access-class * in|out",
		"ip|ipv6|mac access-group|access-class|traffic-filter * in|out", "ip|ipv6|mac port access-group|traffic-filter * in|out")
	if n == 0 {
		return ""
	}
	return strings.Join(append(strings.Fields(line)[:n-2], w[n-1]), " ")
}
