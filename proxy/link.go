package proxy

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"sync/atomic"

	"goproxy/drivers"
	"goproxy/internal/statedir"
	"goproxy/netconfig"
	"goproxy/value"
)

// link is the connection that one login opens.
type link struct {
	login  login
	conn   drivers.Conn
	device *netconfig.Device
	grains atomic.Pointer[deviceGrains] // nil until first contact
}

// link returns the link for a login: the one in use, unless the login has changed.
func (p *Proxy) link(l login) (*link, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil && value.Equal(p.current.login.source, l.source) {
		return p.current, nil
	}
	conn, err := l.driver.New(l.Login)
	if err != nil {
		return nil, fmt.Errorf("proxy:%w", err)
	}
	installation, err := installationID(l.StateDir)
	if err != nil {
		return nil, fmt.Errorf("state_dir: %w", err)
	}
	if p.current != nil {
		_ = p.current.conn.Close() // a job that still uses it just reconnects
	}
	options := netconfig.Options{Installation: installation, Timeout: l.Timeout}
	p.current = &link{login: l, conn: conn, device: netconfig.New(conn, l.driver.Syntax, options)}
	return p.current, nil
}

// contact returns the device's grains, and asks for them unless they are held.
func (k *link) contact(ctx context.Context, record statedir.Record[deviceGrains]) (*deviceGrains, error) {
	if held := k.grains.Load(); held != nil {
		return held, nil
	}
	facts, err := k.conn.Facts(ctx)
	if err != nil {
		return nil, err
	}
	grains := grainsOfFacts(facts)
	k.grains.Store(grains)
	if stored, _, _ := record.Read(); !grains.same(&stored) {
		_ = record.Write(*grains) // only a cache: offline commands say so when it is missing
	}
	return grains, nil
}

// installationID names this state folder on this host. The host's name is part
// of it because a copied or shared folder does not share the device locks.
func installationID(stateDir string) (string, error) {
	record := statedir.Open[string](stateDir, "", "installation", 1)
	seed, found, err := record.Read()
	if err == nil && !found {
		seed, err = record.Create(rand.Text())
	}
	if err != nil {
		return "", err
	}
	hostname, _ := os.Hostname()
	sum := sha256.Sum256([]byte(seed + hostname))
	return hex.EncodeToString(sum[:4]), nil
}
