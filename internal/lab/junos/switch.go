// Package junos simulates a Juniper switch: its configuration database, and NETCONF over SSH.
//
// It follows public recordings, Juniper's documentation and what junos-eznc expects. Where these leave
// a behaviour open, it takes the reading that is harder on a client: a refused load leaves its good
// statements in the candidate, and a commit check confirms a pending commit. It forwards no packets.
//
// A Switch is safe for concurrent use. It runs no goroutine: the timer of a confirmed commit is
// checked against the clock whenever someone looks.
package junos

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"

	"goproxy/internal/lab/fault"
	"goproxy/internal/lab/internal/farend"
	"goproxy/internal/lab/junos/internal/config"
	"goproxy/internal/lab/wiring"
)

const (
	model = "ex4400-48t"
	// uptimeAtStart keeps uptime from being mistaken for the time since some event.
	uptimeAtStart = 24 * time.Hour
)

// A Release is a version of Junos. It decides how the timer of a confirmed commit is reported.
type Release string

// The simulated releases.
const (
	Release244 Release = "24.4R2.21"   // the default: the history says whether the timer runs
	Release214 Release = "21.4R3-S5.4" // no recording shows that it does, so it does not
)

const factoryConfig = `version {release};
system {
    host-name {name};
    root-authentication encrypted-password "$6$factory$root";
    login user admin { uid 2000; class super-user; authentication encrypted-password "$6$factory$admin"; }
    services { ssh; netconf ssh; }
}
interfaces me0 unit 0 family inet address 192.0.2.10/24;
protocols lldp interface all;
`

// Options describe a switch. The zero value is a working one.
type Options struct {
	// Name is the hostname, and replaces {name} in Config. The serial number and MAC address derive from it.
	Name string
	// Config is the factory config, in the text format. Empty means the user admin, a management
	// address, SSH and NETCONF. Whichever of these it holds must stay, or access is cut.
	// The hashes that it gives its users stand for Password.
	Config string
	// Password defaults to admin.
	Password string
	Release  Release
	// Latency is added to every request.
	Latency time.Duration
	// Wiring is the hosts and the other switches that are plugged in.
	Wiring wiring.Wiring
	// Now is the switch's clock; nil means time.Now.
	Now func() time.Time
}

// A Switch is one simulated device.
type Switch struct {
	// A request is an RPC. Its first command is the RPC's name followed by those of its
	// arguments, as in "commit-configuration check". The lines of its text come next.
	fault.Injector

	options Options
	booted  time.Time
	factory *config.Node

	mu        sync.Mutex
	history   []revision // newest first; the first is running
	candidate *config.Node
	holder    *session  // of the lock
	deadline  time.Time // of a commit that awaits confirmation
	console   *session
	sessions  int
	farEnds   farend.Settings
	stuck     string // set commands that no commit takes away
	// failsIn counts down to a commit that fails, which failsLate has take effect all the same.
	failsIn   int
	failsLate bool
}

// New returns a switch that runs its factory config.
func New(o Options) (*Switch, error) {
	o.Name, o.Password = cmp.Or(o.Name, "switch"), cmp.Or(o.Password, "admin")
	if o.Now == nil {
		o.Now = time.Now
	}
	o.Release = cmp.Or(o.Release, Release244)
	text := cmp.Or(o.Config, strings.Replace(factoryConfig, "{release}", string(o.Release), 1))
	factory := config.New()
	if problems := factory.LoadText(strings.ReplaceAll(text, "{name}", o.Name), false); len(problems) > 0 {
		return nil, fmt.Errorf("factory config, line %d: %w", problems[0].Line, problems[0])
	}
	s := &Switch{options: o, booted: o.Now().Add(-uptimeAtStart), factory: factory, candidate: factory.Clone()}
	s.history = []revision{{config: factory, at: s.booted, user: "root", client: "other"}}
	s.console = s.newSession("root", "cli")
	return s, nil
}

// lock takes the switch's mutex, and first undoes a commit whose time has run out.
func (s *Switch) lock() {
	s.mu.Lock()
	if !s.deadline.IsZero() && !s.options.Now().Before(s.deadline) {
		s.activate(revision{config: s.history[1].config, at: s.deadline, user: "root", client: "other"})
	}
}

func (s *Switch) running() *config.Node { return s.history[0].config }

// Running returns the committed config as text.
func (s *Switch) Running() string {
	s.lock()
	defer s.mu.Unlock()
	return s.running().Text()
}

// Startup returns the config that the switch would boot with. On Junos that is the committed one.
func (s *Switch) Startup() string { return s.Running() }

// Files returns the files that clients have left. There are none, since the switch serves no RPC that writes one.
func (s *Switch) Files() []string { return nil }

// Commits returns how many commits there have been, automatic rollbacks included.
func (s *Switch) Commits() int {
	s.lock()
	defer s.mu.Unlock()
	return s.history[0].number
}

// Pending names what is unfinished: "lock", "changes" in the shared candidate, and "timer".
func (s *Switch) Pending() (unfinished []string) {
	s.lock()
	defer s.mu.Unlock()
	if s.holder != nil {
		unfinished = append(unfinished, "lock")
	}
	if s.modified() {
		unfinished = append(unfinished, "changes")
	}
	if !s.deadline.IsZero() {
		unfinished = append(unfinished, "timer")
	}
	return unfinished
}
