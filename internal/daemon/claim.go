package daemon

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"goproxy/internal/job"
	"goproxy/internal/salt/config"
	"goproxy/internal/statedir"
)

const (
	claimKind    = "proxies"
	claimVersion = 1
)

// Daemon is a running long-lived proxy, as other processes see it.
type Daemon struct {
	PID     int      `json:"pid"`
	Devices []string `json:"devices"`
	// ConfigDir is the configuration that it runs on. Several may share a state folder.
	ConfigDir string  `json:"config_dir"`
	Loaded    Digests `json:"loaded"`
	// Socket is where its API is.
	Socket string `json:"-"`
}

// Running returns the long-lived proxies that run on a state folder.
func Running(stateDir string) ([]Daemon, error) {
	names, err := statedir.Dir(stateDir).Keys(claimKind)
	if err != nil {
		return nil, err
	}
	var holders []Daemon
	for _, name := range names {
		c := &claim{stateDir: stateDir, name: name}
		if d, found, _ := c.record().Read(); found && c.isAlive() {
			d.Socket = c.socket()
			holders = append(holders, d)
		}
	}
	return holders, nil
}

// RunningOn returns those of the daemons on a state folder that read a configuration folder.
// Any other would run a job on the wrong tree.
func RunningOn(configDir, stateDir string) []Daemon {
	all, _ := Running(stateDir) // one that cannot be found is done without
	ours, ourErr := os.Stat(configDir)
	return slices.DeleteFunc(all, func(d Daemon) bool {
		its, err := os.Stat(d.ConfigDir)
		return err != nil || ourErr != nil || !os.SameFile(its, ours)
	})
}

// claim is one process's hold on some devices. It counts for as long as the
// process has its lock file, so a killed one leaves nothing to clear up.
type claim struct {
	stateDir, name string
	configDir      string
	shared         bool    // the cluster says who holds what, so it names no device
	loaded         Digests // as last recorded
	lock           *flock.Flock
}

// newClaim names a claim after the devices that were asked for, so that a proxy
// has the same socket each time that it starts.
func newClaim(ctx context.Context, cfg *config.Config, target job.Target) (*claim, error) {
	const longestName = 40
	c := &claim{stateDir: cfg.StateDir, configDir: cfg.Dir, name: "fleet"}
	if len(target.IDs) == 1 && target.Expr == "" && len(url.QueryEscape(target.IDs[0])) <= longestName {
		c.name = "device-" + target.IDs[0]
	} else if !target.IsEmpty() {
		c.name = fmt.Sprintf("some-%.6x", sha256.Sum256(fmt.Appendf(nil, "{%q %q}", target.IDs, target.Expr)))
	}
	return c, c.acquire(ctx)
}

// newClusterClaim takes the first name that no other instance on this state folder has.
func newClusterClaim(ctx context.Context, cfg *config.Config) (c *claim, err error) {
	const maxInstances = 64
	for n := range maxInstances {
		c = &claim{stateDir: cfg.StateDir, configDir: cfg.Dir, name: fmt.Sprintf("instance-%d", n+1), shared: true}
		if c.isAlive() {
			continue
		}
		if err = c.acquire(ctx); err == nil || !c.isAlive() {
			return c, err
		}
	}
	return nil, fmt.Errorf("%d instances are running on this state folder already", maxInstances)
}

// acquire locks the claim's file, and lets go of any that it had before.
func (c *claim) acquire(ctx context.Context) error {
	if err := os.MkdirAll(filepath.Dir(c.socket()), 0o700); err != nil {
		return err
	}
	// Not at the first try, since whoever asks if it is alive has the lock for an instant.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	lock := flock.New(c.path(".lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		d, _, _ := c.record().Read()
		return fmt.Errorf("a goproxy for the same devices is running already, as process %d", d.PID)
	} else if err != nil {
		return err
	}
	if c.lock != nil {
		_ = c.lock.Close()
	}
	c.lock = lock
	return nil
}

// isLocked reports whether the file that the claim has locked is still the one that others look at.
func (c *claim) isLocked() bool {
	ours, ourErr := c.lock.Stat()
	there, err := os.Stat(c.lock.Path())
	return ourErr == nil && err == nil && os.SameFile(ours, there)
}

// mend makes the claim again if its files have been deleted, and reports whether it had to.
func (c *claim) mend(ctx context.Context, ids []string) (mended bool, err error) {
	if !c.isLocked() {
		if err := c.acquire(ctx); err != nil {
			return false, err
		}
	} else if _, err := os.Stat(c.record().Path()); err == nil {
		return false, nil
	}
	err = c.take(ctx, ids, c.loaded)
	return err == nil, err
}

func (c *claim) path(suffix string) string {
	return filepath.Join(c.stateDir, claimKind, url.QueryEscape(c.name)+suffix)
}

func (c *claim) socket() string { return c.path(".sock") }

func (c *claim) record() statedir.Record[Daemon] {
	return statedir.Open[Daemon](c.stateDir, claimKind, c.name, claimVersion)
}

func (c *claim) isAlive() bool {
	lock := flock.New(c.path(".lock"), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// take makes these the claim's devices, unless another process holds one of
// them: both would then run its schedules.
func (c *claim) take(ctx context.Context, ids []string, loaded Digests) error {
	if c.shared {
		ids = nil
	}
	turn := flock.New(filepath.Join(c.stateDir, claimKind+".lock"))
	if _, err := turn.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer turn.Close()
	holders, err := Running(c.stateDir)
	if err != nil {
		return err
	}
	owner := map[string]int{}
	for _, d := range holders {
		for _, id := range d.Devices {
			if d.Socket != c.socket() {
				owner[id] = d.PID
			}
		}
	}
	for _, id := range ids {
		if pid, taken := owner[id]; taken {
			return fmt.Errorf("%s is held already, by process %d", id, pid)
		}
	}
	if err := c.record().Write(Daemon{PID: os.Getpid(), Devices: ids, ConfigDir: c.configDir, Loaded: loaded}); err != nil {
		return err
	}
	c.loaded = loaded
	return nil
}

func (c *claim) release() error {
	if !c.isLocked() { // the record may be a successor's
		return c.lock.Close()
	}
	return errors.Join(c.record().Delete(), c.lock.Close())
}
