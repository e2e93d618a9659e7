package http

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"goproxy/internal/fileio"
	"goproxy/internal/salt/config"
	"goproxy/internal/webclient"
	"goproxy/value"
)

// Limits on one query. The settings http_connect_timeout and http_request_timeout
// replace the times, and http_max_body may lower the size.
const (
	ConnectTimeout = 20 * time.Second
	RequestTimeout = 5 * time.Minute
	MaxBody        = value.MaxText
	MaxRedirects   = 5
)

func (q query) client(cfg *config.Config) (*http.Client, error) {
	security, err := q.tlsConfig(cfg)
	connect, connectErr := q.duration("http_connect_timeout", ConnectTimeout)
	total, totalErr := q.duration("http_request_timeout", RequestTimeout)
	if err = cmp.Or(err, connectErr, totalErr); err != nil {
		return nil, err
	}
	return webclient.New(webclient.Options{TLS: security, Proxy: http.ProxyURL(q.proxy()), Redirect: q.redirect, Timeout: total, ConnectTimeout: connect, NoGzip: true}), nil
}

func (q query) duration(key string, fallback time.Duration) (time.Duration, error) {
	v := q.opts.Get(key)
	if v == nil {
		return fallback, nil
	}
	d, err := time.ParseDuration(value.Str(v) + "s")
	if err != nil || d <= 0 {
		return 0, fmt.Errorf("%s must be a positive number of seconds", key)
	}
	return d, nil
}

func (q query) maxBody() int {
	if size, err := strconv.Atoi(value.Str(q.opts.Get("http_max_body"))); err == nil && size > 0 {
		return min(size, MaxBody)
	}
	return MaxBody
}

func (q query) redirect(next *http.Request, via []*http.Request) (err error) {
	if len(via) > MaxRedirects {
		return http.ErrUseLastResponse
	}
	next.Header.Del("Referer") // the last URL may hold a token
	previous := via[len(via)-1]
	// After a 301, Go would turn a write into a GET that seems to succeed. Tornado
	// repeats it, and requests repeats all but a POST, without the body.
	if next.Response.StatusCode != http.StatusMovedPermanently || q.likeRequests() && previous.Method == http.MethodPost {
		return nil
	}
	next.Method = previous.Method
	if !q.likeRequests() {
		next.Header["Content-Type"] = previous.Header["Content-Type"]
		next.ContentLength = via[0].ContentLength
		next.Body, err = via[0].GetBody()
	}
	return err
}

// proxy returns the web proxy that the configuration names for the URL, or nil.
func (q query) proxy() *url.URL {
	host, port := q.opts.Get("proxy_host"), q.opts.Get("proxy_port")
	if !value.Truth(host) || !value.Truth(port) {
		return nil
	}
	direct, _ := value.Items(q.opts.Get("no_proxy"))
	if target, err := url.Parse(q.Text("url")); err == nil && slices.Contains(direct, any(target.Hostname())) {
		return nil
	}
	via := &url.URL{Scheme: "http", Host: net.JoinHostPort(value.Str(host), value.Str(port))}
	if user, password := q.opts.Get("proxy_username"), q.opts.Get("proxy_password"); value.Truth(user) && value.Truth(password) {
		via.User = url.UserPassword(value.Str(user), value.Str(password))
	}
	return via
}

func (q query) tlsConfig(cfg *config.Config) (*tls.Config, error) {
	verify, bundle := q.setting("verify_ssl"), q.setting("ca_bundle")
	if path, ok := verify.(string); ok && q.likeRequests() {
		bundle = path
	}
	security := &tls.Config{InsecureSkipVerify: verify != nil && !value.Truth(verify)}
	if bundle != nil && !security.InsecureSkipVerify {
		path, err := pemPath(cfg, "ca_bundle", bundle)
		if err != nil {
			return nil, err
		}
		if security.RootCAs, err = webclient.ReadAuthorities(path); err != nil {
			return nil, fmt.Errorf("ca_bundle: %w", err)
		}
	}
	if cert := q.setting("cert"); value.Truth(cert) {
		files := value.OneOrMany(cert)
		chain, chainErr := readCert(cfg, files[0])
		key, keyErr := readCert(cfg, files[len(files)-1])
		pair, err := tls.X509KeyPair(chain, key)
		if err = cmp.Or(chainErr, keyErr, err); err != nil {
			return nil, err
		}
		security.Certificates = []tls.Certificate{pair}
	}
	return security, nil
}

func readCert(cfg *config.Config, name any) ([]byte, error) {
	path, err := pemPath(cfg, "cert", name)
	if err != nil {
		return nil, err
	}
	text, err := fileio.ReadFile(path, webclient.MaxPEMSize)
	if err != nil {
		return nil, fmt.Errorf("cert: %s: %w", path, err)
	}
	return text, nil
}

// pemPath returns the path of a file that the configuration names under key, or that lies in
// the configuration folder or in one of the system's folders for certificates.
func pemPath(cfg *config.Config, key string, name any) (string, error) {
	path := fileio.Abs(cfg.Dir, value.Str(name))
	configured, _ := value.Items(cfg.Opts.Get(key))
	allowed := value.Equal(name, cfg.Opts.Get(key)) || slices.Contains(configured, any(value.Str(name)))
	for _, folder := range []string{cfg.Dir, "/etc/ssl", "/etc/pki", "/usr/share/ca-certificates", "/usr/local/share/ca-certificates"} {
		_, inside := fileio.Within(folder, path)
		allowed = allowed || inside
	}
	if !allowed {
		return "", fmt.Errorf("%s: %s is outside the configuration folder; move it there, or set %[1]s in the configuration", key, path)
	}
	return path, nil
}
