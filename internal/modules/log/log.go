// Package log is Salt's log module, by which a template writes to goproxy's
// log. Warnings and errors are also notes for whoever asked for the job.
package log

import (
	"context"
	"fmt"
	"log/slog"

	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the log module.
func Module() proxy.Module {
	return proxy.Module{Name: "log", Functions: []proxy.Function{
		function("debug", slog.LevelDebug),
		function("info", slog.LevelInfo),
		function("warning", slog.LevelWarn),
		function("error", slog.LevelError),
		function("critical", slog.LevelError),
		function("exception", slog.LevelError),
	}}
}

func function(name string, level slog.Level) proxy.Function {
	run := func(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
		message := value.Str(args.Get("message"))
		call.Log(ctx, level, message)
		if level >= slog.LevelWarn {
			call.Note(fmt.Sprintf("log.%s: %s", name, message))
		}
		return true, nil
	}
	return proxy.Reads.Function(name, fmt.Sprintf("Log a message at the level %s, and return True.", level), run, value.Required("message"))
}
