package backup

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/statedir"
)

const (
	formatVersion = 1
	indexKind     = "backups"
	statusKind    = "backup-status"
	textKind      = "backup-texts"
)

// ErrNoVersion reports that a device has no such version, or none at all.
var ErrNoVersion = errors.New("there is no such version")

// Log is the versions of one device.
type Log struct {
	store  statedir.Store
	device string
}

// Open names a device's log. It does no I/O.
func Open(store statedir.Store, device string) Log { return Log{store, device} }

// Devices lists those that have a version.
func Devices(store statedir.Store) ([]string, error) { return store.Keys(indexKind) }

func (l Log) index() statedir.Record[[]Version] {
	return statedir.On[[]Version](l.store, indexKind, l.device, formatVersion)
}

func (l Log) status() statedir.Record[Status] {
	return statedir.On[Status](l.store, statusKind, l.device, formatVersion)
}

func (l Log) text(number int) statedir.Record[Config] {
	return statedir.On[Config](l.store, textKind, l.device+" "+strconv.Itoa(number), formatVersion)
}

// Status returns the zero value for a device of which no backup was ever tried.
func (l Log) Status() (Status, error) {
	status, _, err := l.status().Read()
	return status, err
}

// SetStatus changes the status. The caller has the device's lock.
func (l Log) SetStatus(change func(*Status)) error {
	status, err := l.Status()
	if err != nil {
		return err
	}
	change(&status)
	return l.status().Write(status)
}

// History is a log as it was at one moment. It is not safe for concurrent use.
type History struct {
	// Versions are those that are kept, the oldest first.
	Versions []Version
	log      Log
}

// Read returns the log as it is now.
func (l Log) Read() (*History, error) {
	versions, _, err := l.index().Read()
	return &History{Versions: versions, log: l}, err
}

// Config returns the text of a version. Reading all versions in their order costs little more than reading one.
func (h *History) Config(number int) (Config, error) {
	if !slices.ContainsFunc(h.Versions, func(v Version) bool { return v.Number == number }) {
		return Config{}, fmt.Errorf("%s: %w: %d", h.log.device, ErrNoVersion, number)
	}
	config, found, err := h.log.text(number).Read()
	if err == nil && !found {
		err = fmt.Errorf("%s: %w", h.log.text(number).Path(), statedir.ErrDamaged)
	}
	return config, err
}

// Latest returns the newest version, or an [ErrNoVersion].
func (l Log) Latest() (Version, Config, error) {
	h, err := l.Read()
	if err != nil {
		return Version{}, Config{}, err
	}
	if len(h.Versions) == 0 {
		return Version{}, Config{}, fmt.Errorf("%s: %w: it has no backup", l.device, ErrNoVersion)
	}
	latest := h.Versions[len(h.Versions)-1]
	config, err := h.Config(latest.Number)
	return latest, config, err
}

// Add stores a config as the next version, unless the newest has the same text. It fills in
// the version's number and size, and returns the newest. The caller has the device's lock.
func (l Log) Add(version Version, config Config) (_ Version, added bool, _ error) {
	h, err := l.Read()
	if err != nil {
		return Version{}, false, err
	}
	version.Number, version.Lines = 1, strings.Count(config.Text, "\n")
	if n := len(h.Versions); n > 0 {
		latest := h.Versions[n-1]
		if old, err := h.Config(latest.Number); err == nil && old.Text == config.Text {
			return latest, false, nil
		}
		version.Number = latest.Number + 1
	}
	if err := l.text(version.Number).Write(config); err != nil {
		return Version{}, false, err
	}
	return version, true, l.index().Write(append(h.Versions, version))
}
