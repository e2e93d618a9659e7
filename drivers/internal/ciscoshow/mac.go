package ciscoshow

import (
	"slices"
	"strings"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

var (
	dottedMAC = lazy.Regexp(`^[[:xdigit:]]{4}\.[[:xdigit:]]{4}\.[[:xdigit:]]{4}$`)
	rowStart  = lazy.Regexp(`^[*+A-Z]? *(?:\d+(?:\s|$)|[[:xdigit:]]{4}\.)`)
	ownPort   = lazy.Regexp(`(?i)^cpu$|router|switch`)
	portList  = lazy.Regexp(`^ {20,}(?:[A-Za-z][\w/.:-]*[, ]*)+\s*$`)
)

// IsMAC reports whether a word is a whole MAC address, as Cisco writes them.
func IsMAC(word string) bool { return dottedMAC().MatchString(word) }

// MACRow is a row of a MAC table, as the device words it.
type MACRow struct {
	MAC, Type string
	VLAN      int
	Ports     []string
}

// MACRows reads a MAC table. It gives read the words on each side of a row's
// address, and adds the ports that overflow onto the lines below.
func MACRows(output string, read func(before, after []string) (MACRow, bool)) (rows []MACRow, _ error) {
	inRow := false
	for line := range strings.Lines(output) {
		words := strings.Fields(line)
		switch i := slices.IndexFunc(words, IsMAC); {
		case i >= 0:
			row, ok := read(words[:i], words[i+1:])
			if !ok {
				return nil, Unreadable("a MAC table entry", line)
			}
			row.MAC = words[i]
			rows, inRow = append(rows, row), true
		case rowStart().MatchString(line):
			return nil, Unreadable("a MAC table entry", line)
		case inRow && portList().MatchString(line):
			last := &rows[len(rows)-1]
			last.Ports = append(last.Ports, Ports(line)...)
		default:
			inRow = false
		}
	}
	return rows, nil
}

// Ports splits a list of ports.
func Ports(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// Entries returns an entry for each of the row's ports. The device's own addresses have no port.
func (r MACRow) Entries() (entries getters.MACTable) {
	static := slices.Contains([]string{"static", "self", "system"}, strings.ToLower(r.Type))
	if len(r.Ports) == 0 {
		r.Ports = []string{""}
	}
	for _, port := range r.Ports {
		if static && ownPort().MatchString(port) {
			port = ""
		}
		entries = append(entries, getters.MACEntry{
			MAC: parse.MAC(r.MAC), Interface: port, VLAN: r.VLAN, Static: static, Active: true, Moves: -1, LastMove: -1,
		})
	}
	return entries
}
