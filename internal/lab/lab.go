// Package lab runs simulated switches on loopback ports, and writes an example Salt tree that manages them.
//
// It shares no code with the drivers, so a mistake in one is not repeated in the other.
package lab

import (
	"cmp"
	"context"
	"crypto/tls"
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
	Platform  string        // "eos", the default
	Transport string        // "https", the default, "http", "ssh" or "gnmi"
	Latency   time.Duration // added to every request
}

func (o Options) check() error {
	switch {
	case o.Dir == "":
		return errors.New("the lab needs a folder for its example tree")
	case o.Count < 1 || o.Count > MaxCount:
		return fmt.Errorf("a lab has 1 to %d switches, not %d", MaxCount, o.Count)
	case o.Platform != "eos":
		return fmt.Errorf("the lab cannot simulate platform %q: it supports eos", o.Platform)
	case !slices.Contains([]string{"https", "http", "ssh", "gnmi"}, o.Transport):
		return fmt.Errorf("the lab cannot serve transport %q: it supports https, http, ssh and gnmi", o.Transport)
	}
	return nil
}

// A Lab is a set of running switches.
type Lab struct {
	ids      []string
	switches map[string]*eos.Switch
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
	o.Platform, o.Transport = cmp.Or(o.Platform, "eos"), cmp.Or(o.Transport, "https")
	if err := o.check(); err != nil {
		return nil, err
	}
	if err := checkFolder(o.Dir); err != nil {
		return nil, err
	}
	l := &Lab{switches: make(map[string]*eos.Switch, o.Count)}
	if err := l.start(ctx, o); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *Lab) start(ctx context.Context, o Options) (err error) {
	var tlsConfig *tls.Config
	var certificate []byte
	if o.Transport == "https" || o.Transport == "gnmi" {
		if tlsConfig, certificate, err = SelfSigned(); err != nil {
			return err
		}
	}
	values := generated{Transport: o.Transport}
	serve := func(device *eos.Switch) (server, error) { return Serve(device, tlsConfig) }
	if o.Transport == "ssh" {
		if serve, values.Fingerprint, err = underOneHostKey(); err != nil {
			return err
		}
	}
	if o.Transport == "gnmi" {
		serve = func(device *eos.Switch) (server, error) { return ServeGNMI(device, tlsConfig) }
	}
	values.Ports = make(map[string]int, o.Count)
	for n := 1; n <= o.Count; n++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		id := "sw" + strconv.Itoa(n)
		if values.Ports[id], err = l.add(eos.Options{Name: id, Latency: o.Latency, GNMI: o.Transport == "gnmi"}, serve); err != nil {
			return fmt.Errorf("start %s: %w", id, err)
		}
	}
	return writeTree(o.Dir, values, certificate)
}

func (l *Lab) add(o eos.Options, serve func(*eos.Switch) (server, error)) (port int, err error) {
	device, err := eos.New(o)
	if err != nil {
		return 0, err
	}
	server, err := serve(device)
	if err != nil {
		return 0, err
	}
	l.ids, l.servers = append(l.ids, o.Name), append(l.servers, server)
	l.switches[o.Name] = device
	return server.Port(), nil
}

// IDs returns the names of the switches, from sw1 up.
func (l *Lab) IDs() []string { return slices.Clone(l.ids) }

// Switch returns the switch with the given name, or nil.
func (l *Lab) Switch(id string) *eos.Switch { return l.switches[id] }

// Close stops the switches. The tree stays.
func (l *Lab) Close() error {
	var errs []error
	for _, server := range l.servers {
		errs = append(errs, server.Close())
	}
	return errors.Join(errs...)
}
