package cli

import (
	"io"
	"os"
	"sync"

	"github.com/schollz/progressbar/v3"
)

// progress is a bar on the terminal's last line. The zero value shows nothing.
// A failure to draw it is not worth telling.
type progress struct {
	mu     sync.Mutex
	bar    *progressbar.ProgressBar
	done   int
	hidden int // how many are printing
}

// wantsProgress reports whether a bar would be seen, and could be kept apart from the results.
func (a *app) wantsProgress() bool {
	if !isTerminal(a.Stderr) || a.Getenv("TERM") == "dumb" {
		return false
	}
	file, isFile := a.Stdout.(*os.File)
	if !isFile || a.format != formatText || a.summaryOnly {
		return true
	}
	// What goes into a pipe, as to tee, may reach the terminal at any moment.
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeNamedPipe == 0
}

func (p *progress) start(w io.Writer, devices int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.bar = 0, progressbar.NewOptions(devices,
		progressbar.OptionSetWriter(w), progressbar.OptionUseANSICodes(true), progressbar.OptionSetWidth(30),
		progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionSetRenderBlankState(true),
	)
}

// hide takes the bar away until show is called, so that something can be printed.
// With show, ended more devices count as done.
func (p *progress) hide(ended int) (show func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hidden++; p.hidden == 1 && p.bar != nil {
		_ = p.bar.Clear()
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.done, p.hidden = p.done+ended, p.hidden-1; p.hidden == 0 && p.bar != nil {
			_ = p.bar.Set(p.done)
		}
	}
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
