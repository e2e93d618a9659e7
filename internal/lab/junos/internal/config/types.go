package config

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/lab/internal/passhash"
	"goproxy/internal/lazy"
)

var (
	hostnamePattern  = lazy.Regexp(`^[\w.:-]{1,255}$`)
	interfacePattern = lazy.Regexp(`^((ge|xe|et)-\d+/\d+/\d+(:\d)?|(ae|em|me|fxp|lo)\d+|irb|vlan|vme|<.+>)$`)
)

// checked returns a word as Junos stores it, if it is of the given type.
func checked(kind string, word token) (string, *Problem) {
	text := word.text
	if word.isMark() || text == "" {
		return "", word.refuse(syntaxError)
	}
	switch kind {
	case "text":
		return text, nil
	case "secret":
		return obscured(text), nil
	case "hostname":
		return matching(hostnamePattern(), word, "Must be a string consisting of letters, numbers, dashes and underscores")
	case "interface":
		return matching(interfacePattern(), word, fmt.Sprintf("invalid interface type in '%s'", text))
	case "address", "prefix":
		address, err := netip.ParseAddr(text)
		if err == nil && kind == "address" {
			return address.String(), nil
		} else if err == nil {
			return netip.PrefixFrom(address, address.BitLen()).String(), nil
		}
		if prefix, err := netip.ParsePrefix(text); err == nil && kind == "prefix" {
			return prefix.String(), nil
		}
		return "", word.refuse("invalid ip address or hostname: " + text)
	}
	if low, high, isRange := strings.Cut(kind, ".."); isRange {
		n, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return "", word.refuse(fmt.Sprintf("Invalid numeric value: '%s'", text))
		}
		if text = strconv.FormatUint(n, 10); compareNames(text, low) < 0 || compareNames(text, high) > 0 {
			return "", word.refuse(fmt.Sprintf("Value %s is not within range (%s)", text, kind))
		}
		return text, nil
	}
	if !slices.Contains(strings.Split(kind, "|"), text) {
		return "", word.refuse(syntaxError)
	}
	return text, nil
}

func matching(pattern *regexp.Regexp, word token, otherwise string) (string, *Problem) {
	if !pattern.MatchString(word.text) {
		return "", word.refuse(otherwise)
	}
	return word.text, nil
}

// obscured has the look of Junos's $9$ form, and like it differs each time. Nothing here needs to reverse it.
func obscured(secret string) string {
	if strings.HasPrefix(secret, "$9$") {
		return secret
	}
	hash := passhash.New("6", 8, secret)
	return "$9$" + hash[strings.LastIndexByte(hash, '$')+1:][:24]
}
