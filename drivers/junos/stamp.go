package junos

import (
	"context"
	"crypto/sha256"
	"fmt"

	"goproxy/drivers/internal/netconf"
)

// Stamp implements [drivers.Stamper]. Every change of the committed config adds to the commit history.
func (c *conn) Stamp(ctx context.Context) (string, error) {
	reply, err := c.client.Call(ctx, netconf.Tag("get-commit-information"))
	if err != nil {
		return "", err
	}
	commits, hash := parseHistory(reply), sha256.New()
	if len(commits) == 0 { // the config itself must tell
		return "", nil
	}
	for _, r := range commits {
		fmt.Fprintf(hash, "%d %q %q %q\n", r.at.Unix(), r.user, r.client, r.log)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}
