package cli

import (
	"context"
	"os/signal"
	"syscall"
)

// untilHangup returns a context that SIGHUP ends, so that a closed terminal stops a command as
// SIGTERM does. A repeated SIGHUP does not kill, since the kernel and the shell may each send one.
func untilHangup(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) { // as under nohup
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}
