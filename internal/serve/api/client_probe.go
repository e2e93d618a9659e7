package api

import (
	"context"
	"fmt"
	"net/http"
)

// Probe returns nil if the proxy is alive, and with ready only if it is ready too.
func (c *Client) Probe(ctx context.Context, ready bool) error {
	path, quality := "/healthz", "healthy"
	if ready {
		path, quality = "/readyz", "ready"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base+path, nil)
	if err != nil {
		return err
	}
	body, err := c.do(request)
	if err != nil {
		return fmt.Errorf("not %s: %w", quality, err)
	}
	return body.Close()
}
