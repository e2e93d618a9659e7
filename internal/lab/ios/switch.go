// Package ios simulates a Cisco IOS-XE switch as it is met over SSH. Each config line takes effect as it is
// typed or copied, and one that is refused does not stop the rest. It shares no code with the drivers.
package ios

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/lab/internal/cisco"
	"goproxy/internal/lab/internal/ciscoconfig"
	"goproxy/internal/lab/internal/farend"
	"goproxy/internal/lab/internal/passhash"
)

//go:embed grammar.txt
var grammar string

const (
	lastLine = "end\n"
	stamp    = "15:04:05 UTC Mon Jan 2 2006"
)

// Options describe a switch.
type Options = cisco.Options

// A Switch is a simulated device. It is safe for concurrent use.
type Switch = cisco.Switch

// New starts a switch with ports GigabitEthernet0/0, for management, and GigabitEthernet1/0/1 to 8.
func New(o Options) (*Switch, error) {
	types := ciscoconfig.PortTypes{"Loopback", "Port-channel", "Tunnel", "GigabitEthernet", "TenGigabitEthernet", "Vlan", "Null"}
	platform := &cisco.Platform{
		Dialect:        ciscoconfig.Dialect{Ports: types, Indent: " ", Delimiter: "\x03", Store: store, RemarksShare: true},
		ManagementPort: "GigabitEthernet0/0", PortPrefix: "GigabitEthernet1/0/",
		Grammar: grammar, Commands: slices.Concat(configCommands(), fileCommands(), showCommands()),
		Factory: factory, Print: printConfig, Explain: explain, ServesSSH: servesSSH, Privileged: privileged, Question: question, Remark: remark,
		FarEnds:     func(config *ciscoconfig.Node) farend.Settings { return farend.SettingsOf(bgpPeers(config)) },
		DefaultName: "Switch", TclMode: "(tcl)", TclMore: "+>",
	}
	return cisco.New(platform, o)
}

func factory(name, password string) string {
	return `version 16.12
service timestamps debug datetime msec
service timestamps log datetime msec
hostname ` + name + `
no aaa new-model
ip domain name example.com
archive
 path flash:archive
vtp mode transparent
spanning-tree mode rapid-pvst
spanning-tree extend system-id
username admin privilege 15 secret 0 ` + password + `
lldp run
interface GigabitEthernet0/0
 ip address 192.0.2.10 255.255.255.0
 negotiation auto
ip ssh version 2
line con 0
 stopbits 1
line vty 0 4
 login local
 transport input ssh
`
}

func printConfig(st *cisco.State) string {
	var out strings.Builder
	fmt.Fprintf(&out, "!\n! Last configuration change at %s by %s\n!\n", st.ChangedAt.UTC().Format(stamp), st.ChangedBy)
	previous := ""
	for _, n := range st.Config.All("") {
		topic, _, _ := strings.Cut(strings.TrimPrefix(n.Line, "no "), " ")
		if previous != "" && (topic != previous || n.IsSection()) {
			out.WriteString("!\n")
		}
		out.WriteString(n.String())
		previous = topic
	}
	return out.String() + "!\n" + lastLine
}

// store hashes secrets, and keeps the attributes that a line omits.
func store(words []string, old string) []string {
	switch words[0] {
	case "username":
		return storeUser(words, strings.Fields(old))
	case "enable":
		return append(words[:1:1], storeSecret(words[1:])...)
	case "class-map":
		return ciscoconfig.WithMatchType(words, old)
	case "police", "match":
		return padQoS(words)
	}
	return words
}

// padQoS adds the second space that IOS prints after a policer's action, and after each DSCP value.
func padQoS(words []string) []string {
	padded, dscp := slices.Clone(words), slices.Index(words, "dscp")
	for i := range padded {
		endsAction := i > 0 && strings.HasSuffix(words[i-1], "-action") && (words[i] == "transmit" || words[i] == "drop")
		if endsAction || dscp > 0 && i > dscp {
			padded[i] += " "
		}
	}
	return padded
}

func storeUser(words, old []string) []string {
	split := func(account []string) (privilege, secret []string) {
		if account = account[min(2, len(account)):]; len(account) > 0 && account[0] == "privilege" {
			return account[:2], account[2:]
		}
		return nil, account
	}
	privilege, secret := split(words)
	oldPrivilege, oldSecret := split(old)
	if privilege == nil {
		privilege = oldPrivilege
	}
	if len(secret) == 0 {
		secret = oldSecret
	}
	return slices.Concat(words[:2], privilege, storeSecret(secret))
}

// storeSecret takes "secret|password [TYPE] TEXT".
func storeSecret(words []string) []string {
	if len(words) == 2 {
		words = []string{words[0], "0", words[1]}
	}
	if len(words) == 3 && words[0] == "secret" && words[1] == "0" {
		return []string{"secret", "9", passhash.New("9", 8, words[2])}
	}
	return words
}

func explain(err error, line string, promptWidth int) string {
	if marker, ok := cisco.Marker(err, line, promptWidth); ok {
		return marker + "% Invalid input detected at '^' marker." + ciscoconfig.Note(err) + "\n\n"
	}
	switch {
	case errors.Is(err, ciscoconfig.ErrAmbiguous):
		return `% Ambiguous command:  "` + line + "\"\n"
	case errors.Is(err, ciscoconfig.ErrDuplicateSequence):
		return "% Duplicate sequence number\n"
	}
	return "% Incomplete command." + ciscoconfig.Note(err) + "\n\n"
}

func servesSSH(config *ciscoconfig.Node) bool {
	return slices.ContainsFunc(config.All("line vty "), func(lines *ciscoconfig.Node) bool {
		input := lines.Value("transport input ")
		return input == "" || input == "all" || strings.Contains(input, "ssh")
	})
}

func privileged(config *ciscoconfig.Node, user string) bool {
	return strings.HasPrefix(config.Value("username "+user+" "), "privilege 15")
}

func question(config *ciscoconfig.Node, line string) string {
	words := strings.Fields(line)
	if len(words) < 3 || words[0] != "no" || words[1] != "username" || config.Value("username "+words[2]+" ") == "" {
		return ""
	}
	return "This operation will remove all username related configurations with same name.Do you want to continue? [confirm]"
}
