package tree

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"goproxy/internal/fileio"
	"goproxy/value"
)

var errChanged = errors.New("it changed while it was in use; try again")

// entry is one file, which successive snapshots share while it stays the same.
type entry struct {
	shown, fullPath string
	real            string      // with symbolic links resolved
	info            fs.FileInfo // as the file was when listed
	err             error       // why it cannot be had

	// isStable is set once the file has been seen at an age at which any later
	// write must change its modification time.
	isStable atomic.Bool

	mu      sync.Mutex
	content *content // nil until a large file is first asked for

	hashed sync.Once
	hash   [sha256.Size]byte
}

// content is a file's text, or the reason that it is not text.
type content struct {
	text  string
	style Style
	err   error
}

func (e *entry) file(env, name string) (File, error) {
	if e.err != nil {
		return File{}, e.err
	}
	c, err := e.load()
	if err != nil {
		return File{}, unreadable(e.shown, err)
	}
	if c.err != nil {
		return File{}, c.err
	}
	return File{Env: env, Name: name, Path: e.shown, FullPath: e.fullPath, Text: c.text, Style: c.style}, nil
}

// load returns the content, reading it if that has not been done.
func (e *entry) load() (*content, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.content == nil {
		raw, err := readUnchanged(e.real, e.info)
		if err != nil {
			return nil, err
		}
		e.content = decode(e.shown, raw)
	}
	return e.content, nil
}

// cached returns the content if it has been read, and otherwise nil.
func (e *entry) cached() *content {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.content
}

func decode(shown string, raw []byte) *content {
	text, err := value.DecodeText(raw)
	if syntax, ok := errors.AsType[*value.SyntaxError](err); ok {
		return &content{err: newNotText(shown, syntax, raw)}
	}
	if err != nil {
		return &content{err: unreadable(shown, err)}
	}
	if err := CheckConflicts(shown, text); err != nil {
		return &content{err: err}
	}
	style := Style{Marked: bytes.HasPrefix(raw, []byte(byteOrderMark)), CRLF: strings.Contains(text, "\r\n")}
	return &content{text: strings.ReplaceAll(text, "\r\n", "\n"), style: style}
}

// readUnchanged reads a file, provided that it is still as listed.
func readUnchanged(path string, listed fs.FileInfo) ([]byte, error) {
	if listed.Size() > value.MaxText {
		return nil, &value.LimitError{Limit: "its size in bytes", Max: value.MaxText}
	}
	// Without O_NONBLOCK, a FIFO that has just taken the file's place would hang us.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errChanged
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if now, err := f.Stat(); err != nil || !unchanged(listed, now) {
		return nil, errChanged
	}
	raw := make([]byte, listed.Size())
	_, readErr := io.ReadFull(f, raw)
	if now, err := f.Stat(); err != nil || !unchanged(listed, now) {
		return nil, errChanged
	}
	return raw, readErr
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() &&
		a.ModTime().Equal(b.ModTime()) && changeTime(a).Equal(changeTime(b))
}

// unreadable explains why a file that is there cannot be had.
func unreadable(shown string, cause error) error {
	return fmt.Errorf("%s cannot be read: %w", shown, fileio.WithoutPath(cause))
}
