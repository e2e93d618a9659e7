package cli

import (
	"io"
	"log/slog"
	"time"

	"goproxy/internal/cli/output"
	"goproxy/internal/logbuffer"
)

const (
	// logBuffer is how many bytes of the daemon's log may wait for their reader.
	logBuffer = 4 << 20
	// logFlushTime is how long the daemon waits for that reader when it exits.
	logFlushTime = time.Second
)

// startLog makes the daemon's log the default one. The caller must flush it at the end.
func (a *app) startLog(level string, logFormat format) (flush func()) {
	options := &slog.HandlerOptions{Level: map[string]slog.Level{
		"debug": slog.LevelDebug, "info": slog.LevelInfo, "warning": slog.LevelWarn, "error": slog.LevelError,
	}[level]}
	logTo := func(out io.Writer) *slog.Logger {
		if out = (output.LogWriter{Writer: out}); logFormat == formatJSON {
			return slog.New(slog.NewJSONHandler(out, options))
		}
		return slog.New(slog.NewTextHandler(out, options))
	}
	stderr := logbuffer.New(a.Stderr, logBuffer, func(out io.Writer, lines int) {
		logTo(out).Error("log lines were dropped, since standard error was not being read", "lines", lines)
	})
	stdout := logbuffer.New(a.Stdout, logBuffer, func(io.Writer, int) {}) // it gets one line, and may be the same pipe
	slog.SetDefault(logTo(stderr))
	a.Stdout = stdout
	return func() {
		deadline := time.Now().Add(logFlushTime)
		stderr.Flush(time.Until(deadline))
		stdout.Flush(time.Until(deadline))
	}
}
