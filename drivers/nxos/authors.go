package nxos

import (
	"context"
	"strings"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

var (
	printedAt    = lazy.Regexp(`(?m)^!Time: (.*\d)`)
	configRecord = lazy.Regexp(`^(.{24}):type=update:id=.*?:user=([^:]+):cmd=(?:configure terminal ;|rollback running-config|configure replace).*\(SUCCESS\)\s*$`)
)

// Authors implements [drivers.AuthorReader]. The accounting log has local times, so they are held against the config's.
func (c conn) Authors(ctx context.Context, config string, within time.Duration) (authors []drivers.Author, _ error) {
	now, err := time.Parse(time.ANSIC, parse.Find(printedAt(), config))
	if err != nil {
		return nil, err
	}
	since := now.Add(-within - time.Second)
	log, err := c.text(ctx, "show accounting log start-time "+since.Format("2006 Jan 2 15:04:05"))
	for line := range strings.Lines(log) {
		if m := configRecord().FindStringSubmatch(line); m != nil {
			authors = append(authors, drivers.Author{User: m[2], Record: line, MayBeOurs: true})
		}
	}
	return authors, err
}
