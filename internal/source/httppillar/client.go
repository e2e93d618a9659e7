package httppillar

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"time"

	"goproxy/internal/fileio"
	"goproxy/internal/salt/config"
	"goproxy/internal/source/fetch"
	"goproxy/internal/webclient"
	"goproxy/value"
)

const (
	// Timeout bounds a request, unless http_request_timeout is set.
	Timeout        = time.Minute
	connectTimeout = 10 * time.Second
	idleTime       = 30 * time.Second
	maxRedirects   = 5
)

// newClient goes by the settings of Salt's http.query, which runs on the master.
func newClient(cfg *config.Config, hasHeader bool) (_ *http.Client, err error) {
	opts := cfg.MasterOpts()
	for _, key := range []string{"verify_ssl", "ca_bundle", "http_request_timeout"} {
		if !opts.Has(key) {
			opts.Set(key, cfg.Opts.Get(key))
		}
	}
	security, timeout := &tls.Config{InsecureSkipVerify: value.Equal(opts.Get("verify_ssl"), false)}, Timeout
	if bundle := value.Text(opts.Get("ca_bundle")); bundle != "" && !security.InsecureSkipVerify {
		if security.RootCAs, err = webclient.ReadAuthorities(fileio.Abs(cfg.Dir, bundle)); err != nil {
			return nil, &config.Error{Position: cfg.PositionOf("ext_pillar"), Err: fmt.Errorf("ca_bundle: %w", err)}
		}
	}
	if seconds := opts.Get("http_request_timeout"); seconds != nil {
		if timeout, err = time.ParseDuration(value.Str(seconds) + "s"); err != nil || timeout <= 0 {
			return nil, &config.Error{Position: cfg.PositionOf("ext_pillar"), Err: fmt.Errorf("http_request_timeout must be a positive number of seconds, not %s", value.Repr(seconds))}
		}
	}
	return webclient.New(webclient.Options{
		TLS: security, Proxy: http.ProxyFromEnvironment, Timeout: timeout, ConnectTimeout: connectTimeout, KeepAlive: idleTime, Connections: fetch.AtOnce,
		Redirect: func(next *http.Request, via []*http.Request) error { return checkRedirect(next, via, hasHeader) },
	}), nil
}

// checkRedirect keeps a credential with its server. Any header may be one.
func checkRedirect(next *http.Request, via []*http.Request, hasHeader bool) error {
	next.Header.Del("Referer") // the last URL may hold a token
	first, last := via[0].URL, via[len(via)-1].URL
	isDowngrade := last.Scheme == "https" && next.URL.Scheme != "https"
	if len(via) > maxRedirects || isDowngrade || next.URL.Host != first.Host && (hasHeader || first.User != nil) {
		return http.ErrUseLastResponse
	}
	return nil
}
