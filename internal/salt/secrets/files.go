package secrets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"goproxy/internal/fileio"
	"goproxy/value"
)

// fromFile reads the file of that name in the profile's dir.
func (a Access) fromFile(ctx context.Context, p profile, name string) (any, error) {
	if value.Text(p.Get("dir")) == "" {
		return nil, errors.New("the profile has no dir")
	}
	dir, err := a.pathOf(p, p.Get("dir"))
	if err != nil {
		return nil, err
	}
	return a.store.fetched.Get(ctx, fmt.Sprintf("file %q %q", dir, name), func() (any, error) {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return nil, err
		}
		defer root.Close()
		raw, err := fileio.ReadIn(root, name, MaxSize)
		if err != nil {
			return nil, fmt.Errorf("the file %q in %s: %w", name, dir, err)
		}
		secret, err := value.DecodeText(raw)
		if err != nil {
			return value.Bytes(raw), nil
		}
		if line, ok := strings.CutSuffix(secret, "\n"); ok {
			secret = strings.TrimSuffix(line, "\r")
		}
		if secret == "" {
			return nil, fmt.Errorf("the file %q in %s is empty", name, dir)
		}
		return secret, nil
	})
}

// pathOf returns a path that a profile names. Whoever can set pillar must not
// gain every file of the host, so a profile there is confined to local_dirs.
func (a Access) pathOf(p profile, setting any) (string, error) {
	path := a.store.path(value.Text(setting))
	if p.inPillar {
		if _, err := a.store.local.Stat(path); err != nil {
			return "", fmt.Errorf("the profile is in pillar: %w", err)
		}
	}
	return path, nil
}
