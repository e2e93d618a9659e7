package backup

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"goproxy/internal/statedir"
)

// A device's newest versions are in its head, so adding one takes one write. A full head becomes a pack that no longer grows.
const (
	headKind    = "backups"
	packKind    = "backup-packs"
	statusKind  = "backup-status"
	damagedKind = "backup-damaged"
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
func Devices(store statedir.Store) ([]string, error) { return store.Keys(headKind) }

type storedStatus struct {
	Status
	Notes Notes `json:"notes,omitzero"`
}

func (l Log) status() statedir.Log[storedStatus] {
	return statedir.LogOn[storedStatus](l.store, statusKind, l.device, 1, formatVersion)
}

// Status returns the zero value for a device of which no backup was ever tried.
func (l Log) Status() (Status, error) {
	stored, _, err := l.status().Read()
	stored.Status.Notes = stored.Notes
	return stored.Status, err
}

// SetStatus changes the status, or starts a damaged one afresh. It does not wait for the disk. The caller has the device's lock.
func (l Log) SetStatus(change func(*Status)) error {
	status, err := l.Status()
	if err != nil && !errors.Is(err, statedir.ErrDamaged) {
		return err
	}
	change(&status)
	return l.status().WriteNoSync(storedStatus{status, status.Notes})
}

func (l Log) packKey(first int) string { return l.device + " " + strconv.Itoa(first) }

func (l Log) read(kind, key string) (*pack, error) {
	raw, err := l.store.Get(kind, key)
	if err != nil {
		return nil, err
	}
	return decodePack(l.store.Place(kind, key), raw)
}

func (l Log) write(kind, key string, p *pack) error {
	raw, err := p.encode(kind == headKind)
	if err != nil {
		return err
	}
	return l.store.Put(kind, key, raw)
}

// findPacks names the full packs without the head's help.
func (l Log) findPacks() (names []packName, _ error) {
	keys, err := l.store.Keys(packKind)
	for _, key := range keys {
		if first, err := strconv.Atoi(strings.TrimPrefix(key, l.device+" ")); err == nil && key == l.packKey(first) {
			names = append(names, packName{First: first, Until: time.Now()})
		}
	}
	slices.SortFunc(names, func(a, b packName) int { return a.First - b.First })
	return names, err
}

// History is a log as it was at one moment. It is not safe for concurrent use.
type History struct {
	// Versions are those that are kept, the oldest first.
	Versions []Version
	// Damaged tells of each pack whose versions are missing from them.
	Damaged []error
	device  string
	packs   []*pack
	open    pack // a copy of the one that was last read from, so that only its texts are held
}

// Read returns the log as it is now.
func (l Log) Read() (*History, error) {
	h := &History{device: l.device}
	var names []packName
	head, err := l.read(headKind, l.device)
	switch {
	case err == nil:
		names = head.Earlier
	case errors.Is(err, fs.ErrNotExist):
		return h, nil
	case errors.Is(err, statedir.ErrDamaged):
		h.Damaged = append(h.Damaged, err)
		names, err = l.findPacks()
	}
	if err != nil {
		return h, err
	}
	for _, name := range names {
		switch p, err := l.read(packKind, l.packKey(name.First)); {
		case err == nil:
			h.packs = append(h.packs, p)
		case errors.Is(err, fs.ErrNotExist) && len(h.packs) == 0: // it is being pruned
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, statedir.ErrDamaged):
			h.Damaged = append(h.Damaged, err)
		default:
			return h, err
		}
	}
	if head != nil {
		h.packs = append(h.packs, head)
	}
	for _, p := range h.packs {
		h.Versions = append(h.Versions, p.Versions...)
	}
	if len(h.Versions) == 0 {
		return h, errors.Join(h.Damaged...)
	}
	return h, nil
}

// Config returns the text of a version. Reading all versions in their order costs little more than reading one.
func (h *History) Config(number int) (Config, error) {
	for _, p := range h.packs {
		if i, found := slices.BinarySearchFunc(p.Versions, number, func(v Version, n int) int { return v.Number - n }); found {
			if h.open.place != p.place {
				h.open = *p
			}
			return h.open.config(i)
		}
	}
	return Config{}, fmt.Errorf("%s: %w: %d", h.device, ErrNoVersion, number)
}

// Latest returns the newest version, or an [ErrNoVersion].
func (l Log) Latest() (Version, Config, error) {
	head, err := l.read(headKind, l.device)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s: %w: it has no backup", l.device, ErrNoVersion)
	}
	if err != nil {
		return Version{}, Config{}, err
	}
	config, err := head.config(len(head.Versions) - 1)
	return head.newest(), config, err
}

// Add stores a config as the next version, unless the newest has the same text. It fills in
// the version's number and size, and returns the newest. The caller has the device's lock.
func (l Log) Add(version Version, config Config) (_ Version, added bool, _ error) {
	if len(config.Text) > maxText {
		return Version{}, false, fmt.Errorf("the config is larger than the %d MiB that a version can have", maxText>>20)
	}
	head, last, err := l.headToAddTo()
	if err != nil {
		return Version{}, false, err
	}
	if len(head.configs) > 0 && head.configs[0].Text == config.Text {
		return head.newest(), false, nil
	}
	version.Number, version.Lines = last+1, strings.Count(config.Text, "\n")
	var raw []byte
	if next := head.with(version, config); next != nil {
		if raw, err = next.encode(true); err != nil {
			return Version{}, false, err
		}
	}
	if len(head.Versions) > 0 && (raw == nil || len(raw) > maxPackSize) {
		name := packName{First: head.Versions[0].Number, Until: version.Time}
		next := &pack{header: header{[]Version{version}, append(head.Earlier, name)}, configs: []Config{config}}
		head.Earlier = nil
		if err = l.write(packKind, l.packKey(name.First), head); err == nil {
			err = l.write(headKind, l.device, next)
		}
	} else {
		err = l.store.Put(headKind, l.device, raw)
	}
	return version, err == nil, err
}

// headToAddTo returns the head, unpacked, and the last number that was given. In place
// of one that is damaged or lost it returns an empty one, which names the full packs.
func (l Log) headToAddTo() (_ *pack, last int, _ error) {
	head, err := l.read(headKind, l.device)
	if err == nil {
		if err = head.unpack(); err == nil {
			return head, head.newest().Number, nil
		}
	}
	status, _ := l.Status() // without it, the packs tell
	switch head, last = new(pack), status.Latest; {
	case errors.Is(err, statedir.ErrDamaged):
		var raw []byte
		if raw, err = l.store.Get(headKind, l.device); err == nil {
			err = l.store.Put(damagedKind, l.packKey(last), raw)
		}
	case errors.Is(err, fs.ErrNotExist) && last == 0:
		return head, 0, nil
	case errors.Is(err, fs.ErrNotExist):
		err = nil
	}
	if err == nil {
		head.Earlier, err = l.findPacks()
	}
	if n := len(head.Earlier); n > 0 {
		first := head.Earlier[n-1].First
		if p, err := l.read(packKind, l.packKey(first)); err == nil {
			last = max(last, p.newest().Number)
		} else {
			last = max(last, first+maxPackVersions)
		}
	}
	return head, last, err
}

// Prune deletes the versions that a newer one replaced before a time. The caller has the device's lock.
func (l Log) Prune(before time.Time) error {
	head, err := l.read(headKind, l.device)
	if err != nil {
		return err
	}
	changed := false
	for ; len(head.Earlier) > 0 && head.Earlier[0].Until.Before(before); head.Earlier, changed = head.Earlier[1:], true {
		if err := l.store.Delete(packKind, l.packKey(head.Earlier[0].First)); err != nil {
			return err
		}
	}
	var dropped bool
	if len(head.Earlier) > 0 {
		err = l.prunePack(l.packKey(head.Earlier[0].First), before)
	} else {
		dropped, err = head.dropReplaced(before)
	}
	if err != nil || !changed && !dropped {
		return err
	}
	if err := head.unpack(); err != nil {
		return err
	}
	return l.write(headKind, l.device, head)
}

func (l Log) prunePack(key string, before time.Time) error {
	var dropped bool
	p, err := l.read(packKind, key)
	if err == nil {
		dropped, err = p.dropReplaced(before)
	}
	switch {
	case dropped:
		return l.write(packKind, key, p)
	case errors.Is(err, statedir.ErrDamaged), errors.Is(err, fs.ErrNotExist): // its name goes when its time is up
		return nil
	}
	return err
}
