// Package nxos simulates a Cisco NX-OS switch as it is met over SSH and NX-API. Each config line takes effect
// as it arrives, and one that is refused does not undo the others. It shares no code with the drivers.
package nxos

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"goproxy/internal/lab/internal/cisco"
	"goproxy/internal/lab/internal/ciscoconfig"
	"goproxy/internal/lab/internal/passhash"
	"goproxy/internal/lab/internal/syntax"
)

//go:embed grammar.txt
var grammar string

const release = "9.2(4)"

// Options describe a switch.
type Options = cisco.Options

// A Switch is a simulated device. It is safe for concurrent use.
type Switch struct {
	*cisco.Switch
	logins logins
}

// New starts a switch with ports mgmt0 and Ethernet1/1 to 8.
func New(o Options) (*Switch, error) {
	types := ciscoconfig.PortTypes{"Vlan", "port-channel", "nve", "Ethernet", "mgmt", "loopback", "Null"}
	platform := &cisco.Platform{
		Dialect:        ciscoconfig.Dialect{Ports: types, Indent: "  ", Store: store},
		ManagementPort: "mgmt0", PortPrefix: "Ethernet1/",
		Grammar: grammar, Commands: slices.Concat(configCommands(), fileCommands(), showCommands()),
		Factory: factory, Print: printConfig, Explain: explain, FarEnds: farEnds, Remark: remark,
		ServesSSH:   func(config *ciscoconfig.Node) bool { return !config.Has("no feature ssh") },
		Privileged:  func(*ciscoconfig.Node, string) bool { return true },
		DefaultName: "switch", PromptEnd: " ", TclMode: "-tcl", TclMore: "> ", TclFarewell: "Exiting Tcl", ExecInConfigs: true,
	}
	core, err := cisco.New(platform, o)
	if err != nil {
		return nil, err
	}
	return &Switch{Switch: core, logins: logins{byCookie: map[string]login{}}}, nil
}

func factory(name, password string) string {
	return `version ` + release + ` Bios:version
hostname ` + name + `
feature nxapi
feature lldp
no password strength-check
username admin password 0 ` + password + ` role network-admin
ip domain-lookup
ip domain-name example.com
copp profile strict
vlan 1
vrf context management
interface mgmt0
  vrf member management
  ip address 192.0.2.10/24
line console
line vty
boot nxos bootflash:/nxos.9.2.4.bin
`
}

func printConfig(st *cisco.State) string {
	return configHeading(st, "show running-config") + printLines(st.Config) + "\n"
}

func configHeading(st *cisco.State, command string) string {
	return fmt.Sprintf("\n!Command: %s\n!Running configuration last done at: %s\n!Time: %s\n\n",
		command, st.ChangedAt.UTC().Format(time.ANSIC), st.Now().UTC().Format(time.ANSIC))
}

// printLines lists all VLANs on one line, and then only those that have settings.
func printLines(config *ciscoconfig.Node) string {
	var vlans []int
	for _, n := range config.All("vlan ") {
		if id, err := strconv.Atoi(n.Line[len("vlan "):]); err == nil {
			vlans = append(vlans, id)
		}
	}
	var out strings.Builder
	for _, n := range config.All("") {
		isVLAN := strings.HasPrefix(n.Line, "vlan ") && n.IsSection()
		if isVLAN && vlans != nil {
			out.WriteString("\nvlan " + syntax.FormatVLANs(vlans) + "\n")
			vlans = nil
		}
		if strings.HasPrefix(n.Line, "interface ") {
			out.WriteString("\n")
		}
		if !isVLAN || len(n.All("")) > 0 {
			out.WriteString(n.String())
		}
	}
	return out.String()
}

func store(words []string, old string) []string {
	switch {
	case words[0] == "username" && !slices.Contains(words, "passphrase") && !slices.Contains(words, "sshkey"):
		return storeUser(words, strings.Fields(old))
	case words[0] == "class-map":
		return ciscoconfig.WithMatchType(words, old)
	case len(words) > 2 && len(words) < 5 && words[0] == "snmp-server" && words[1] == "community":
		group := "network-operator"
		if slices.Contains(words[3:], "rw") {
			group = "network-admin"
		}
		return append(words[:3], "group", group)
	}
	return words
}

// storeUser hashes a password, and keeps the attributes that the line omits. Two spaces follow the hash.
func storeUser(words, old []string) []string {
	hash, role := "!", "network-operator"
	if len(old) > 0 {
		hash, role = old[4], old[6]
	}
	rest := words[2:]
	if n := len(rest); n >= 2 && rest[n-2] == "role" {
		role, rest = rest[n-1], rest[:n-2]
	}
	if n := len(rest); n == 3 && rest[1] == "5" {
		hash = rest[2]
	} else if n > 0 {
		hash = passhash.New("5", 8, rest[n-1])
	}
	return []string{"username", words[1], "password", "5", hash + " ", "role", role}
}

func explain(err error, line string, promptWidth int) string {
	if errors.Is(err, ciscoconfig.ErrDuplicateSequence) {
		return "ERROR: " + complaint(err) + "\n"
	}
	marker, _ := cisco.Marker(err, line, promptWidth)
	return cmp.Or(marker, strings.Repeat(" ", promptWidth+len(line))+"^\n") + complaint(err) + " at '^' marker." + ciscoconfig.Note(err) + "\n"
}

// complaint words a refusal without pointing at the line.
func complaint(err error) string {
	if failure, ok := errors.AsType[cisco.Failure](err); ok {
		return string(failure)
	}
	switch {
	case errors.Is(err, ciscoconfig.ErrAmbiguous):
		return "% Ambiguous command"
	case errors.Is(err, ciscoconfig.ErrIncomplete):
		return "% Incomplete command"
	case errors.Is(err, ciscoconfig.ErrDuplicateSequence):
		return "Duplicate sequence number"
	}
	return "% Invalid command"
}
