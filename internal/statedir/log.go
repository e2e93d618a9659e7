package statedir

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
)

// maxLog is the size from which a log starts afresh.
const maxLog = 32 << 10

// Log is a [Record] that is written often, by one writer at a time. In a [Dir]
// each write adds a line, which costs far less than a new file, and the last
// whole line counts.
type Log[T any] struct{ record Record[T] }

// LogOn is [On] for a log, which refuses a format from before oldest.
func LogOn[T any](store Store, kind, key string, oldest, version int) Log[T] {
	return Log[T]{Record[T]{store: store, kind: kind, key: key, oldest: oldest, version: version}}
}

// Read is [Record.Read].
func (l Log[T]) Read() (data T, found bool, err error) {
	raw, err := l.record.store.Get(l.record.kind, l.record.key)
	for rest := raw; len(rest) > 0; {
		start := bytes.LastIndexByte(rest, '\n')
		if line := rest[start+1:]; json.Valid(line) { // an invalid line is a write that never finished
			raw = line
			break
		}
		rest = rest[:max(start, 0)]
	}
	return l.record.decode(raw, err)
}

// Write is [Record.Write].
func (l Log[T]) Write(data T) error { return l.add(data, true) }

// WriteNoSync is Write without the wait for the disk. It survives the process, but a power cut may undo it.
func (l Log[T]) WriteNoSync(data T) error { return l.add(data, false) }

func (l Log[T]) add(data T, durably bool) error {
	if _, isDir := l.record.store.(Dir); !isDir {
		return l.record.Write(data)
	}
	file, err := os.OpenFile(l.record.Path(), os.O_WRONLY|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return l.record.Write(data)
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() > maxLog {
		return l.record.Write(data)
	}
	raw, err := l.record.encode(data)
	if err != nil {
		return err
	}
	return appendLine(file, info.Size(), raw, durably)
}

// logFile is the part of an [os.File] that adding a line needs.
type logFile interface {
	io.Writer
	Sync() error
	Truncate(size int64) error
}

// appendLine adds a line to a file of the given size. One that fails is taken back, since
// a full disk may show only in the sync, and the caller will act as if nothing was written.
func appendLine(file logFile, size int64, line []byte, durably bool) error {
	// The break comes first, so that it also ends a line that was cut short.
	_, err := file.Write(append([]byte("\n"), line...))
	if err == nil && durably {
		err = file.Sync()
	}
	if err != nil {
		return errors.Join(err, file.Truncate(size))
	}
	return nil
}
