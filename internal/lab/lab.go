// Package lab runs simulated switches on loopback ports, and writes an example Salt tree that manages them.
//
// It shares no code with the drivers, so a mistake in one is not repeated in the other.
package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"goproxy/internal/lab/eos"
)

// MaxCount is the largest lab that the example tree has addresses for.
const MaxCount = 5000

// Options describe a lab.
type Options struct {
	Dir       string        // receives the example tree; must be missing, empty or an earlier lab's
	Count     int           // of switches, from 1 to MaxCount
	Platform  string        // "eos", the default, another driver's name, a list of them with commas, or "all"
	Transport string        // "https", "http", "ssh" or "gnmi", for the platforms that have it; empty leaves each its default
	Latency   time.Duration // added to every request
}

func (o Options) check() error {
	switch {
	case o.Dir == "":
		return errors.New("the lab needs a folder for its example tree")
	case o.Count < 1 || o.Count > MaxCount:
		return fmt.Errorf("a lab has 1 to %d switches, not %d", MaxCount, o.Count)
	}
	return nil
}

// A Lab is a set of running switches.
type Lab struct {
	ids      []string
	switches map[string]SSHDevice
	servers  []server
}

// A server puts one switch on a port.
type server interface {
	Port() int
	Connections() int
	Close() error
}

// Start starts the switches sw1 to swN, fresh from the factory, and writes the example tree for them.
// In an earlier lab's folder it rewrites only the files that it generates, and adds those that are missing.
// The switches run until Close; ctx covers only their start.
func Start(ctx context.Context, o Options) (*Lab, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	chosen, err := choosePlatforms(cmp.Or(o.Platform, "eos"), o.Transport)
	if err != nil {
		return nil, err
	}
	if err := checkFolder(o.Dir, isMixed(chosen)); err != nil {
		return nil, err
	}
	l := &Lab{switches: make(map[string]SSHDevice, o.Count)}
	if err := l.start(ctx, o, chosen); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// isMixed reports whether a lab needs the tree for all platforms, and not the EOS fabric.
func isMixed(chosen []platform) bool {
	return slices.ContainsFunc(chosen, func(p platform) bool { return p.name != "eos" })
}

func (l *Lab) start(ctx context.Context, o Options, chosen []platform) error {
	var keys keyring
	values := generated{Ports: make(map[string]int, o.Count)}
	if isMixed(chosen) {
		values.Logins = make(map[string]login, o.Count)
	} else {
		values.Transport = chosen[0].transport(o.Transport)
	}
	for n := range o.Count {
		if err := ctx.Err(); err != nil {
			return err
		}
		id, p := "sw"+strconv.Itoa(n+1), chosen[n%len(chosen)]
		port, sshPort, err := l.add(id, p, o, &keys)
		if err != nil {
			return fmt.Errorf("start %s: %w", id, err)
		}
		if values.Ports[id] = port; values.Logins != nil {
			values.Logins[id] = login{Driver: p.name, Transport: p.transport(o.Transport), SSHPort: sshPort}
		}
	}
	values.Fingerprint = keys.fingerprint()
	return writeTree(o.Dir, values, keys.certificate)
}

func (l *Lab) add(id string, p platform, o Options, keys *keyring) (port, sshPort int, err error) {
	device, err := p.build(id, o)
	if err != nil {
		return 0, 0, err
	}
	server, err := keys.serve(device, p.transport(o.Transport))
	if err != nil {
		return 0, 0, err
	}
	l.ids, l.servers = append(l.ids, id), append(l.servers, server)
	l.switches[id] = device
	if !p.takesFilesOverSSH() {
		return server.Port(), 0, nil
	}
	shell, err := keys.serve(device, "ssh")
	if err != nil {
		return 0, 0, err
	}
	l.servers = append(l.servers, shell)
	return server.Port(), shell.Port(), nil
}

// IDs returns the names of the switches, from sw1 up.
func (l *Lab) IDs() []string { return slices.Clone(l.ids) }

// Switch returns the EOS switch with the given name, or nil.
func (l *Lab) Switch(id string) *eos.Switch {
	device, _ := l.switches[id].(*eos.Switch)
	return device
}

// Close stops the switches. The tree stays.
func (l *Lab) Close() error {
	var errs []error
	for _, server := range l.servers {
		errs = append(errs, server.Close())
	}
	return errors.Join(errs...)
}
