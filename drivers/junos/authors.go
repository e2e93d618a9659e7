package junos

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/netconf"
)

// clockSlack is how far a device's clock may be behind ours.
const clockSlack = time.Minute

// Authors implements [drivers.AuthorReader]. It goes back no further than our last commit, which has a version of its own.
func (c *conn) Authors(ctx context.Context, _ string, within time.Duration) (authors []drivers.Author, _ error) {
	reply, err := c.client.Call(ctx, netconf.Tag("get-commit-information"))
	if err != nil {
		return nil, err
	}
	for i, r := range parseHistory(reply) {
		if strings.HasPrefix(r.log, logPrefix) || i > 0 && time.Since(r.at) > within+clockSlack {
			break
		}
		if !r.undoes() { // or it is the device's timer
			authors = append(authors, drivers.Author{User: r.user, Record: fmt.Sprint(r.at.Unix(), r.user, r.client, r.log)})
		}
	}
	slices.Reverse(authors)
	return authors, nil
}
