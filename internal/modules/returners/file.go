package returners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"goproxy/internal/fileio"
	"goproxy/internal/parallel"
	"goproxy/internal/salt/config"
	"goproxy/proxy"
)

const (
	defaultFile = "/var/log/salt/events"
	lockPoll    = 5 * time.Millisecond
)

func configureFile(cfg *config.Config) (deliver, error) {
	options, err := optionsOf(cfg, "rawfile_json", "filename")
	if err != nil {
		return nil, err
	}
	path := fileio.Abs(cfg.Dir, cmp.Or(options["filename"], defaultFile))
	turn := make(parallel.Slots, 1) // so that only other processes need be polled for
	return func(ctx context.Context, result proxy.Result) error {
		line, err := encode(result)
		if err != nil {
			return err
		}
		if err := turn.Acquire(ctx); err != nil {
			return err
		}
		defer turn.Release()
		return appendLine(ctx, path, append(line, '\n'))
	}, nil
}

// appendLine adds a whole line or nothing, under the lock that Salt takes too. It
// opens the file afresh, so that it may be rotated.
func appendLine(ctx context.Context, path string, line []byte) (err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path, flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return fmt.Errorf("locking %s: %w", path, err)
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	before, err := file.Stat()
	if err != nil {
		return err
	}
	written, err := file.Write(line)
	if err != nil && written > 0 {
		return errors.Join(err, file.Truncate(before.Size()))
	}
	return err
}
