package git

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"goproxy/internal/webclient"
)

const refsPath = "/info/refs"

// webServer is a repository behind git's smart HTTP.
type webServer struct {
	url string
	login
	proxy func(*url.URL) (*url.URL, error)
}

func newWebServer(a address, l login, getenv func(string) string) *webServer {
	either := func(name string) string { return cmp.Or(getenv(name), getenv(strings.ToLower(name))) }
	proxies := httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}
	return &webServer{a.scheme + "://" + a.host + a.path, l, proxies.ProxyFunc()}
}

func (w *webServer) open(ctx context.Context, program service) (session, error) {
	security := &tls.Config{InsecureSkipVerify: w.trustsAny} //nolint:gosec // only with ssl_verify: false
	if w.caBundle != "" {
		var err error
		if security.RootCAs, err = webclient.ReadAuthorities(w.caBundle); err != nil {
			return session{}, fmt.Errorf("ca_bundle: %w", err)
		}
	}
	base := w.url
	client := webclient.New(webclient.Options{
		TLS: security, KeepAlive: ContactTimeout,
		Proxy: func(r *http.Request) (*url.URL, error) { return w.proxy(r.URL) },
		Redirect: func(next *http.Request, via []*http.Request) error {
			moved := url.URL{Scheme: next.URL.Scheme, Host: next.URL.Host, Path: strings.TrimSuffix(next.URL.Path, refsPath)}
			if !mayFollow(next, via) {
				return http.ErrUseLastResponse
			}
			base = moved.String()
			return nil
		},
	})
	list := func() (webclient.Reply, error) {
		return webclient.Get(ctx, client, w.url+refsPath+"?service="+string(program), w.header(), MaxRefsSize)
	}
	reply, err := list()
	if reply.Status == http.StatusUnauthorized && w.waitsToBeAsked {
		w.waitsToBeAsked = false
		reply, err = list()
	}
	var s session
	if err == nil {
		ask := func(request []byte) (io.ReadCloser, error) { return w.post(ctx, client, base, program, request) }
		s, err = readSession(bytes.NewReader(reply.Body), ask, client.CloseIdleConnections)
	}
	if err != nil {
		client.CloseIdleConnections()
	}
	return s, w.withCure(err)
}

// mayFollow allows the redirects of a repository that has been renamed, or lacks ".git" in its URL. None takes the login elsewhere.
func mayFollow(next *http.Request, via []*http.Request) bool {
	const most = 5
	from, to := via[len(via)-1].URL, next.URL
	isUpgrade := from.Scheme == "http" && to.Scheme == "https" && from.Port()+to.Port() == ""
	return via[0].Method == http.MethodGet && len(via) <= most && strings.HasSuffix(to.Path, refsPath) &&
		to.Host == from.Host && (to.Scheme == from.Scheme || isUpgrade)
}

func (w *webServer) header() http.Header {
	r := http.Request{Header: http.Header{"User-Agent": {"git/2.0 (goproxy)"}}} // some hosts serve git only to an agent of that name
	if w.user+w.password != "" && !w.waitsToBeAsked {
		r.SetBasicAuth(w.user, w.password)
	}
	return r.Header
}

func (w *webServer) post(ctx context.Context, client *http.Client, base string, program service, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, base+"/"+string(program), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = w.header()
	request.Header.Set("Content-Type", "application/x-"+string(program)+"-request")
	request.Header.Set("Accept", "application/x-"+string(program)+"-result")
	response, err := client.Do(request)
	if err != nil {
		return nil, webclient.WithoutURL(err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	_ = response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized && w.waitsToBeAsked {
		w.waitsToBeAsked = false
		return w.post(ctx, client, base, program, body)
	}
	return nil, w.withCure(&webclient.StatusError{Reply: webclient.Reply{Status: response.StatusCode}})
}

func (w *webServer) withCure(err error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("%w; name its authority's certificate in ca_bundle", err)
	}
	refusal, ok := errors.AsType[*webclient.StatusError](err)
	switch {
	case !ok:
	case refusal.Status == http.StatusUnauthorized && w.user == "":
		return fmt.Errorf("%w; give the remote a user and a password", err)
	case refusal.Status == http.StatusUnauthorized, refusal.Status == http.StatusForbidden:
		return fmt.Errorf("%w; check the user and the password, and that they may read it, or for a push write to it", err)
	case refusal.Status == http.StatusNotFound:
		return fmt.Errorf("%w; check the URL, and that the user may read it", err)
	case refusal.Header.Get("Location") != "":
		return fmt.Errorf("%w, which leads to another host or to no repository; use the URL that 'git clone' ends at", err)
	}
	return err
}
