package tree

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goproxy/internal/lazy"
)

// A file that keeps changing and is no SLS file, template or module may be an output,
// such as a backup. Jobs then go on without it, and only one that reads it fails.
const (
	// busyWait is how long such files are waited for, besides the quiet period.
	busyWait = 1500 * time.Millisecond
	// deployGap is how long all else must have been quiet if there are several,
	// since those may be the middle of a slow deployment.
	deployGap = 5 * time.Second
)

var errBusy = errors.New("it keeps changing, or the files beside it do; try again when the writer has finished")

// rsyncTemp matches the name under which rsync receives a file.
var rsyncTemp = lazy.Regexp(`^\..+\.[^.]+\.[A-Za-z0-9]{6}$`)

// stampKind tells how much a change matters.
type stampKind int

const (
	dataStamp   stampKind = iota // a file that may be an output
	folderStamp                  // it shows that a name has come or gone
	sourceStamp                  // every job waits for it
	otherStamp                   // a source that only some layouts have
)

// stamp is what one pass has seen of a path.
type stamp struct {
	path  string
	info  fs.FileInfo
	kind  stampKind
	since time.Time // by this host's clock, as far as that is known
}

func (s stamp) isSource() bool { return s.kind >= sourceStamp }

// group names the files that a writer of many, such as of backups, would treat alike.
func (s stamp) group() string { return filepath.Dir(s.path) + "/*" + filepath.Ext(s.path) }

// watch compares the passes of one [LoadRevision], and decides when it may end.
type watch struct {
	Layout
	found      []string  // by ReadOthers
	began, now time.Time // of the first pass, and of this one
	lastRead   time.Time // of the previous revision

	earlier, stamps []stamp
	byPath          map[string]stamp // earlier, once the two have parted
	repositories    []string         // git's folders for the roots
	nested          []string         // and those for checkouts within the roots

	differs bool  // this pass has seen a change that counts
	removed stamp // the last source that was seen to go
	locked  bool  // git was at work in the last pass

	busy      map[string]bool // the paths and groups that jobs go on without
	skipsBusy bool            // whatever changes from now on joins them, unless it is a source
}

func newWatch(layout Layout, previous *Revision) *watch {
	w := &watch{Layout: layout, lastRead: previous.Read, stamps: previous.stamps, busy: map[string]bool{}}
	maps.Copy(w.busy, previous.busy)
	if resolved, err := filepath.EvalSymlinks(layout.StateDir); err == nil && layout.StateDir != "" {
		w.StateDir = resolved
	}
	return w
}

func (w *watch) begin() {
	if w.now = time.Now(); w.began.IsZero() {
		w.began = w.now
	}
	w.earlier, w.stamps = w.stamps, make([]stamp, 0, len(w.stamps))
	w.byPath, w.repositories, w.nested, w.differs = nil, nil, nil, false
}

// before returns the last pass's stamp of a path. A quiet tree gives them in order.
func (w *watch) before(path string) (stamp, bool) {
	if i := len(w.stamps); w.byPath == nil && i < len(w.earlier) && w.earlier[i].path == path {
		return w.earlier[i], true
	}
	if w.byPath == nil {
		w.byPath = make(map[string]stamp, len(w.earlier))
		for _, s := range w.earlier {
			w.byPath[s.path] = s
		}
	}
	s, found := w.byPath[path]
	return s, found
}

// see records a path, and reports whether jobs must go on without it.
func (w *watch) see(path string, info fs.FileInfo, kind stampKind) (isBusy bool) {
	s := stamp{path: path, info: info, kind: kind}
	old, found := w.before(path)
	if found && unchanged(old.info, info) {
		if old.since.After(w.now) { // the clock has been set back
			old.since = w.now
		}
		w.stamps = append(w.stamps, old)
		return w.isBusy(old)
	}
	if found && kind == dataStamp && info.Size() > old.info.Size() && rsyncTemp().MatchString(info.Name()) {
		s.kind = sourceStamp // a long transfer, after which more may follow
	}
	// The file's own time is by its server's clock, so what we have seen overrules it.
	if s.since = time.Now(); w.now.Equal(w.began) {
		changed := slices.MaxFunc([]time.Time{changeTime(info), w.lastRead}, time.Time.Compare)
		s.since = slices.MinFunc([]time.Time{changed, w.began}, time.Time.Compare)
	}
	if w.skipsBusy && !s.isSource() {
		w.busy[path] = true
	}
	w.stamps = append(w.stamps, s)
	w.differs = w.differs || !w.isBusy(s)
	return w.isBusy(s)
}

func (w *watch) isBusy(s stamp) bool {
	return len(w.busy) > 0 && !s.isSource() && (w.busy[s.path] || s.kind == dataStamp && w.busy[s.group()])
}

// seeEntry is see for a file or a folder within the root whose real path is top.
func (w *watch) seeEntry(top, path string, info fs.FileInfo) (isBusy bool) {
	switch {
	case w == nil, filepath.Ext(path) == ".log", isUnder(w.StateDir, path) && !isUnder(w.StateDir, top):
		return false
	case info.IsDir():
		return w.see(path, info, folderStamp)
	case isSource(path):
		return w.see(path, info, sourceStamp)
	}
	return w.see(path, info, dataStamp)
}

// seeRoot records the way to a root, which a deployment may swap or take away for a moment.
func (w *watch) seeRoot(f *folder) {
	if w == nil {
		return
	}
	if repository := gitDir(cmp.Or(f.real, f.path)); repository != "" && !slices.Contains(w.repositories, repository) {
		w.repositories = append(w.repositories, repository)
	}
	if f.real != f.path {
		w.seeLinks(f.path)
	}
	for dir := cmp.Or(f.real, f.path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil {
			w.see(dir, info, folderStamp)
			break
		}
	}
}

func (w *watch) seeLinks(path string) {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			w.see(path, info, sourceStamp)
		}
	}
}

func (w *watch) seeCheckout(dir string) {
	if repository := gitDir(dir); w != nil && repository != "" {
		w.nested = append(w.nested, repository)
	}
}

// end closes a pass. It fills in r if that is done, and otherwise says how long to pause.
func (w *watch) end(r *Revision) (pause time.Duration, done bool) {
	for _, path := range w.Others {
		if info, err := os.Stat(path); err == nil {
			w.see(path, info, otherStamp)
		}
	}
	for _, path := range w.found {
		if info, err := os.Stat(path); err == nil {
			w.see(path, info, sourceStamp)
		}
	}
	w.seeRemovals()
	work, locked := gitAtWork(slices.Concat(w.repositories, w.nested))
	again := w.locked || w.differs // git may have finished in the middle of this pass
	again, w.locked = w.releaseQuiet() || again, locked

	newest := w.newest(func(s stamp) bool { return !w.isBusy(s) })
	pause = w.Quiet - w.now.Sub(newest.since)
	late := w.now.Sub(w.began) > MaxWait+w.Quiet
	r.Read, r.Changed, r.Err, r.stamps, r.busy = w.now, newest.since, nil, w.stamps, w.busy
	switch {
	case locked && (late || w.now.After(work.until)):
		r.Err = work.err
		return 0, true
	case locked:
		return 5 * poll, false
	case pause <= 0 && !again:
		return 0, true
	case late:
		r.Err = fmt.Errorf("%w: %s was still changing after %v; try again when the writer has finished", ErrChanging, ShortPathHere(newest.path), MaxWait)
		return 0, true
	case w.now.Equal(w.began):
		return pause - time.Since(w.now), false
	}
	w.skipBusy()
	return max(pause-time.Since(w.now), poll), false
}

// seeRemovals notes the sources that have gone. Other removals show in their folders.
func (w *watch) seeRemovals() {
	if w.byPath == nil && len(w.stamps) == len(w.earlier) {
		return
	}
	present := make(map[string]bool, len(w.stamps))
	for _, s := range w.stamps {
		present[s.path] = true
	}
	for _, s := range w.earlier {
		if s.kind == sourceStamp && !present[s.path] {
			if w.differs = true; !w.now.Equal(w.began) {
				w.removed, w.removed.since = s, time.Now()
			}
		}
	}
}

func (w *watch) newest(counts func(stamp) bool) stamp {
	newest := w.removed
	for _, s := range w.stamps {
		if s.since.After(newest.since) && counts(s) {
			newest = s
		}
	}
	return newest
}

// skipBusy lets jobs go on without the files that have kept changing, once that is safe.
func (w *watch) skipBusy() {
	if w.skipsBusy || w.now.Sub(w.began) < busyWait+w.Quiet {
		return
	}
	busy, perGroup, files := maps.Clone(w.busy), map[string]int{}, map[string]bool{}
	for _, s := range w.stamps {
		if s.isSource() || !s.since.After(w.began) || w.now.Sub(s.since) > deployGap {
			continue
		}
		if busy[s.path] = true; s.kind == dataStamp && !files[s.path] { // two roots may share a file
			files[s.path] = true
			if perGroup[s.group()]++; perGroup[s.group()] > 1 {
				busy[s.group()] = true
			}
		}
	}
	rest := w.newest(func(s stamp) bool { return s.isSource() || !busy[s.path] && !busy[s.group()] })
	if gap := w.now.Sub(rest.since); gap > w.Quiet && (len(files) <= 1 || gap > deployGap) {
		w.busy, w.skipsBusy = busy, true
	}
}

// releaseQuiet gives jobs back the files that have stopped changing, and reports whether there were any.
func (w *watch) releaseQuiet() (released bool) {
	if len(w.busy) == 0 || w.skipsBusy {
		return false
	}
	active := map[string]bool{}
	for _, s := range w.stamps {
		if w.now.Sub(s.since) < 2*w.Quiet+poll {
			active[s.path], active[s.group()] = true, true
		}
	}
	before := len(w.busy)
	maps.DeleteFunc(w.busy, func(key string, _ bool) bool { return !active[key] })
	return len(w.busy) < before
}

// isUnder reports whether a clean, absolute path is dir or lies in it.
func isUnder(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator)))
	return dir != "" && ok && (rest == "" || rest[0] == filepath.Separator)
}
