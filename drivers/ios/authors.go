package ios

import (
	"context"
	"time"

	"goproxy/drivers"
	"goproxy/internal/lazy"
)

var lastChange = lazy.Regexp(`(?m)^! Last configuration change at .* by (\S+)\s*$`)

// Authors implements [drivers.AuthorReader]. The config's header names the last one only, and not always.
func (conn) Authors(_ context.Context, config string, _ time.Duration) ([]drivers.Author, error) {
	if m := lastChange().FindStringSubmatch(config); m != nil {
		return []drivers.Author{{User: m[1], Record: m[0], MayBeOurs: true}}, nil
	}
	return nil, nil
}
