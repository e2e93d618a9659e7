package http

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"goproxy/internal/salt/config"
	"goproxy/value"
)

// Download returns the file at a URL, within the limits and through the web proxy
// of a query. It always verifies certificates, and no redirect leads it from HTTPS to HTTP.
func Download(ctx context.Context, cfg *config.Config, url string) ([]byte, error) {
	args, err := queryParams().Bind(value.Args{Keywords: value.NewDict("url", url, "verify_ssl", true)})
	if err != nil {
		return nil, err
	}
	q := query{args, cfg.Opts}
	request, err := q.request(ctx)
	if err != nil {
		return nil, errors.New("it is not a valid URL")
	}
	client, err := q.client(cfg)
	if err != nil {
		return nil, err
	}
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if via[len(via)-1].URL.Scheme == "https" && next.URL.Scheme != "https" {
			return errors.New("it redirects from HTTPS to plain HTTP")
		}
		return q.redirect(next, via)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.New(q.failure(err).Get("error").(string))
	}
	defer response.Body.Close()
	if code := response.StatusCode; code != http.StatusOK {
		return nil, fmt.Errorf("HTTP %d: %s", code, http.StatusText(code))
	}
	return q.read(response)
}
