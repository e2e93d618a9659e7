// Package keyname tells from the keys that lead to a value whether it is a secret.
//
// It goes by the whole words of each key, so auth-key and snmpCommunity name
// secrets, and bypass, keyword and key_id do not. It imports nothing of goproxy's
// data, so that the YAML reader can use it too.
package keyname

import "strings"

// level is how surely a path leads to a secret.
type level uint8

const (
	none      level = iota
	detail          // a setting beside a secret, such as key_id: only a random-looking value is secret
	likely          // key or hash, which have other meanings
	community       // SNMP's, unless the value looks like BGP's
	certain
)

// Path is what the keys above a value say about it. The zero Path is the top of the data.
type Path struct {
	level         level
	snmp, routing bool // a key on the way has said so
}

// Parse returns the path of keys that are joined by colons or slashes.
func Parse(path string) (p Path) {
	for key := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == ':' || r == '/' }) {
		p = p.Child(key)
	}
	return p
}

// Child returns the path one key further down. The items of a list have the list's path.
func (p Path) Child(key string) Path {
	var (
		own              level
		denied, isDetail bool
		last             role
		previous         string
	)
	for rest := key; rest != ""; {
		var word string
		if word, rest = cutWord(rest); word == "" {
			break
		}
		switch last = roleOf(word); last {
		case secretWord:
			own, isDetail = certain, false
		case keyWord:
			if own, isDetail = max(own, likely), false; word == "key" && makesKeySecret(previous) {
				own = certain
			}
		case communityWord:
			own, isDetail = max(own, community), false
		case detailWord:
			isDetail = true
		case nameWord:
			isDetail = isDetail || own != community && p.level != community
		case denyingWord:
			denied = true
		case snmpWord:
			p.snmp = true
		case routingWord:
			p.routing = true
		case policyWord:
			p.routing, isDetail = true, true
		}
		if own == community && strings.TrimSuffix(word, "s") == "list" {
			p.routing = true
		}
		if previous = word; strings.HasPrefix(word, "snmp") { // as in snmpv3 and snmpcommunity
			p.snmp = true
		}
	}
	switch {
	case own == none && last == snmpSecretWord && p.snmp && p.level == none:
		own, isDetail = likely, false
	case own == none && (previous == "auth" || previous == "authentication") && p.level == none:
		own = detail
	case own == community && !p.snmp && (denied || p.routing), own == likely && denied:
		p.level = none
		return p
	}
	if own == likely && p.level == certain || own == none {
		own = p.level
	}
	if p.level = own; isDetail {
		p.level = min(own, detail)
	}
	return p
}

// Beside returns the path of a mapping that holds a value. Beside a BGP community, a name is that community's.
func (p Path) Beside(value string) Path {
	if p.MayBeBGP() && strings.Contains(value, ":") && isBGPCommunity(value) && !IsNetworkName(value) {
		p.level, p.routing = none, true
	}
	return p
}

// MayBeBGP reports whether the path leads to communities, and no key has said whose.
func (p Path) MayBeBGP() bool { return p.level == community && !p.snmp }

// MayHoldSecret reports whether any value at the path could be a secret.
func (p Path) MayHoldSecret() bool { return p.level != none }

// IsUnquotable reports whether a warning about a value should do without quoting it. That
// costs the reader little, so it holds for anything near a secret but a BGP community.
func (p Path) IsUnquotable(value string) bool {
	return p.IsSecret(value) || (p.level != none || p.snmp) && !strings.Contains(value, ":")
}

// NamesSecret reports whether the path names a secret, and not just a setting of one.
func (p Path) NamesSecret() bool { return p.level > detail }

// IsCertain reports whether the path's words have no harmless meaning.
func (p Path) IsCertain() bool { return p.level == certain || p.ListsCommunities() }

// ListsCommunities reports whether the path leads to SNMP communities, which may be the keys of a mapping.
func (p Path) ListsCommunities() bool { return p.level == community && p.snmp }

// IsSecret reports whether a value at the path, as it prints, is a secret.
func (p Path) IsSecret(value string) bool {
	switch {
	case p.level == none, isSetting(value), isPublic(value):
		return false
	case p.level == detail:
		return LooksRandom(value)
	case p.IsCertain():
		return true
	case p.level == community:
		return !isBGPCommunity(value)
	}
	const longestKeyID = 5
	return len(value) > longestKeyID || strings.Trim(value, digits) != ""
}
