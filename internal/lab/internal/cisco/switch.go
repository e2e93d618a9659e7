// Package cisco is what the simulated IOS-XE and NX-OS switches share: a config that changes line by line,
// files, a revert timer, and a command line with Tcl. A Platform supplies the grammar, commands and wording.
package cisco

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"goproxy/internal/lab/fault"
	"goproxy/internal/lab/internal/ciscoconfig"
	"goproxy/internal/lab/internal/farend"
	"goproxy/internal/lab/wiring"
)

//go:embed grammar.txt
var sharedGrammar string

// Options describe a switch. All may be left out.
type Options struct {
	Name     string        // the factory config's hostname; "switch" if empty
	Config   string        // the config to start with; the factory's if empty
	Password string        // of the factory config's user admin; "admin" if empty
	Latency  time.Duration // added to each request
	Now      func() time.Time
	Wiring   wiring.Wiring // the hosts and the other switches that are plugged in
}

// A Platform is an operating system. It never changes, so switches may share it.
type Platform struct {
	ciscoconfig.Dialect
	// Grammar and Commands are its config and exec commands, beside those that all platforms have.
	Grammar  string
	Commands []Command
	// The hardware has ManagementPort, and eight ports that are PortPrefix and a number from 1.
	ManagementPort, PortPrefix string
	Factory                    func(name, password string) string
	// Print returns the running config as a file holds it.
	Print func(*State) string
	// Explain words the refusal of a line that was typed after a prompt of some width.
	Explain    func(err error, line string, promptWidth int) string
	ServesSSH  func(config *ciscoconfig.Node) bool
	Privileged func(config *ciscoconfig.Node, user string) bool
	// Question returns what is asked before a config line is taken, or "".
	Question func(config *ciscoconfig.Node, line string) string
	// Remark returns what is printed about a config line that is typed in a section.
	Remark func(config, section *ciscoconfig.Node, words []string) Remark
	// FarEnds returns what a config expects of the devices around it.
	FarEnds func(config *ciscoconfig.Node) farend.Settings

	DefaultName   string
	PromptEnd     string // follows the #
	TclMode       string // follows the hostname in Tcl's prompt
	TclMore       string // the prompt inside an unfinished Tcl command
	TclFarewell   string
	ExecInConfigs bool // config mode takes exec commands without "do"
}

// hardware returns the names of the hardware's ports, the management port first.
func (p *Platform) hardware() []string {
	names := []string{p.ManagementPort}
	for n := range 8 {
		names = append(names, p.PortPrefix+strconv.Itoa(n+1))
	}
	return names
}

// State is all that commands read and change.
type State struct {
	Options
	Platform    *Platform
	Config      *ciscoconfig.Node
	Saved       string            // the startup config
	Flash       map[string]string // files by name
	Checkpoints map[string]string
	Revert      *Revert // nil unless a change awaits confirmation
	Booted      time.Time
	ChangedAt   time.Time
	ChangedBy   string
	Changes     []Change // the latest, oldest first
	FarEnds     farend.Settings

	stuck    string // config that no replace takes away
	remarks  []plantedRemark
	grammar  *ciscoconfig.Grammar
	commands ciscoconfig.Table[Command]
}

// A Change is the record of a command that has changed the config.
type Change struct {
	At   time.Time
	User string
}

// A Revert is a config that comes back unless the change is confirmed.
type Revert struct {
	To    *ciscoconfig.Node
	Armed time.Time
	After time.Duration
	User  string
}

// A Switch is a simulated device. It is safe for concurrent use.
type Switch struct {
	fault.Injector // a request is a typed command or an API call

	mu         sync.Mutex
	state      State
	management Port // as it was at the start, which is how clients reach it
}

// New starts a switch, or says which line of its config is refused.
func New(p *Platform, o Options) (*Switch, error) {
	o.Name = cmp.Or(o.Name, "switch")
	if o.Now == nil {
		o.Now = time.Now
	}
	text := cmp.Or(o.Config, p.Factory(o.Name, cmp.Or(o.Password, "admin")))
	if p.Delimiter != "" {
		text = strings.ReplaceAll(text, "^C", p.Delimiter)
	}
	s := &Switch{state: State{
		Options: o, Platform: p, Flash: map[string]string{}, Checkpoints: map[string]string{},
		Booted: o.Now(), ChangedAt: o.Now(), ChangedBy: "console",
		grammar: ciscoconfig.NewGrammar(p.Grammar+sharedGrammar, p.Dialect), commands: ciscoconfig.Table[Command]{Ports: p.Ports},
	}}
	for _, command := range append(sharedCommands(), p.Commands...) {
		s.state.commands.Add(command.Pattern, command)
	}
	config, refused := s.state.Parse(text)
	if len(refused) > 0 {
		return nil, fmt.Errorf("config of %s: %q: %w", o.Name, refused[0].Line, refused[0].Err)
	}
	s.state.Config = config
	s.state.Save()
	s.state.rememberFarEnds()
	s.management = s.state.Port(p.ManagementPort)
	return s, nil
}

// lock takes the mutex and carries out a revert that is due, so that the timer needs no goroutine.
func (s *Switch) lock() {
	s.mu.Lock()
	if r := s.state.Revert; r != nil && !s.state.Now().Before(r.Armed.Add(r.After)) {
		s.state.Config, s.state.Revert, s.state.ChangedAt = r.To, nil, r.Armed.Add(r.After)
	}
}

// Read returns what look makes of a switch's state.
func Read[T any](s *Switch, look func(*State) T) T {
	s.lock()
	defer s.mu.Unlock()
	return look(&s.state)
}

// Running returns the running config as the switch shows it.
func (s *Switch) Running() string { return Visible(Read(s, s.state.Platform.Print)) }

// Startup returns the saved config.
func (s *Switch) Startup() string {
	return Visible(Read(s, func(st *State) string { return st.Saved }))
}

// Files returns the names of the files in flash, in order.
func (s *Switch) Files() []string { return Read(s, (*State).FileNames) }

// RevertPending reports whether a change awaits confirmation.
func (s *Switch) RevertPending() bool {
	return Read(s, func(st *State) bool { return st.Revert != nil })
}

// Exec types lines at the console, from exec mode, and stops at the first that is refused.
// Each question gets its default answer.
func (s *Switch) Exec(lines ...string) (string, error) {
	session := s.NewSession("console")
	session.more = ciscoconfig.Lines(strings.Join(lines, "\n"))
	var out strings.Builder
	for line, ok := session.more(""); ok; line, ok = session.more("") {
		reply, err := session.Run(line)
		if err != nil {
			return out.String(), fmt.Errorf("%q: %w", line, err)
		}
		out.WriteString(reply.Text)
	}
	return out.String(), nil
}

// Receive waits out the latency, counts a request and returns its fault.
func (s *Switch) Receive(commands ...string) fault.Fault {
	time.Sleep(s.state.Latency)
	return s.Injector.Receive(commands...)
}

// Reachable reports whether the management port is still as clients know it, and the config serves them.
func (s *Switch) Reachable(serves func(*ciscoconfig.Node) bool) bool {
	return Read(s, func(st *State) bool {
		was, now := s.management, st.Port(s.management.Name)
		keepsAddress := len(was.IPv4) == 0 || slices.Contains(now.IPv4, was.IPv4[0])
		return keepsAddress && now.Enabled && now.VRF == was.VRF && serves(st.Config)
	})
}

// Parse reads a whole config for this hardware.
func (st *State) Parse(text string) (*ciscoconfig.Node, []ciscoconfig.Refusal) {
	config := st.grammar.New(st.Platform.hardware())
	return config, config.Load(text)
}

// rememberFarEnds is called once before a change, so that the far ends do not adopt a half-typed config.
func (st *State) rememberFarEnds() { st.FarEnds = st.FarEnds.Remember(st.Platform.FarEnds(st.Config)) }

// Save makes the running config the startup config.
func (st *State) Save() { st.Saved = st.Platform.Print(st) }

// Hostname returns the name that the config gives.
func (st *State) Hostname() string {
	return cmp.Or(st.Config.Value("hostname "), st.Platform.DefaultName)
}

// FileNames lists the flash.
func (st *State) FileNames() []string { return slices.Sorted(maps.Keys(st.Flash)) }

// ErrNoFile is returned for a path that names no file in flash.
var ErrNoFile = errors.New("no such file or directory")

// File returns the text at a path such as flash:name or /bootflash/name.
func (st *State) File(path string) (string, error) {
	text, ok := st.Flash[FileName(path)]
	if !ok {
		return "", ErrNoFile
	}
	return text, nil
}

// FileName returns a path without its file system.
func FileName(path string) string {
	for _, system := range []string{"bootflash:", "flash:", "/bootflash/"} {
		path = strings.TrimPrefix(path, system)
	}
	return strings.TrimLeft(path, "/")
}

// Visible returns text as a terminal shows it.
func Visible(text string) string { return strings.ReplaceAll(text, "\x03", "^C") }
