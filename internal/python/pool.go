package python

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

//go:embed bridge/*.py bridge/standins/*.py
var bridge embed.FS

// briefWorkers is how many [Brief] sessions may have a worker at once, beside the jobs.
const briefWorkers = 8

// Pool runs one set of modules. It is safe for concurrent use.
type Pool struct {
	Settings
	folder  string            // private: it has the bridge, and the copies of the users' files
	shown   map[string]string // the names of those files, by the paths of their copies
	names   *strings.Replacer // likewise
	code    Code
	modules []*Module

	jobs, brief chan struct{} // an element for each worker

	mu       sync.Mutex
	parent   *parent // nil once it has died
	isClosed bool
}

// Start starts the interpreter, and has it import the modules. It fails with an error
// for each one that is broken. The caller must call [Pool.Close].
func Start(ctx context.Context, settings Settings, code Code) (*Pool, error) {
	folder, err := os.MkdirTemp("", "goproxy-python-")
	if err != nil {
		return nil, fmt.Errorf("making a folder for the users' Python: %w", err)
	}
	p := &Pool{Settings: settings, folder: folder, code: code, shown: map[string]string{}}
	p.jobs, p.brief = make(chan struct{}, settings.Workers), make(chan struct{}, briefWorkers)
	var names []string
	for _, file := range code.Files {
		p.shown[p.pathOf(file.Name)], names = file.Shown, append(names, p.pathOf(file.Name), file.Shown)
	}
	p.names = strings.NewReplacer(names...)
	if p.parent, p.modules, err = p.startParent(ctx); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Modules returns the modules, in the order of their specs.
func (p *Pool) Modules() []*Module { return p.modules }

// Close ends every process, and removes the private folder. A nil pool has nothing to close.
func (p *Pool) Close() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isClosed = true; p.parent != nil {
		p.parent.close()
		p.parent = nil
	}
	_ = os.RemoveAll(p.folder) // it is only litter
}

func (p *Pool) pathOf(name string) string {
	if name == "" {
		return ""
	}
	return filepath.Join(p.folder, "files", filepath.FromSlash(name))
}

// writeFiles fills the private folder afresh, since a cleaner of temporary files may have been at it.
func (p *Pool) writeFiles() error {
	if err := errors.Join(os.RemoveAll(p.folder), os.Mkdir(p.folder, 0o700)); err != nil {
		return err
	}
	own, _ := fs.Sub(bridge, "bridge")
	if err := os.CopyFS(filepath.Join(p.folder, "goproxy_bridge"), own); err != nil {
		return err
	}
	for _, file := range p.code.Files {
		path := p.pathOf(file.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(file.Text), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// fork returns a new worker. If the parent has died, it starts another from the same files.
func (p *Pool) fork(ctx context.Context) (w *process, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isClosed {
		return nil, errors.New("goproxy is stopping, and so has Python")
	}
	if p.parent != nil {
		if w, err = p.parent.fork(ctx); !errors.Is(err, errParentLost) {
			return w, err
		}
		p.parent.close()
	}
	if p.parent, _, err = p.startParent(ctx); err != nil {
		return nil, fmt.Errorf("starting Python again: %w", err)
	}
	return p.parent.fork(ctx)
}

// end ends a worker, and returns its exit status, or minus the signal that ended it.
func (p *Pool) end(w *process) (status int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return w.end()
}
