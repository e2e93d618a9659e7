package net

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/modules/cp"
	"goproxy/internal/modules/http"
	"goproxy/internal/salt/tree"
	"goproxy/proxy"
)

// source is a file, and where its hash is.
type source struct {
	url string
	// hash is a hash or the URL of a file of them, in which hashName picks one.
	hash, hashName string
}

// open returns the file that a URL or an absolute path names. Even an offline call
// downloads it: that changes nothing, and without the file nothing can be rendered.
func open(ctx context.Context, call *proxy.Call, saltenv, url string) (tree.File, error) {
	return source{url: url}.open(ctx, call, saltenv)
}

func (s source) open(ctx context.Context, call *proxy.Call, saltenv string) (tree.File, error) {
	if strings.Contains(strings.TrimSpace(s.url), "\n") { // config, which is not quoted since it may hold secrets
		return tree.File{}, errors.New("a text of several lines was given in place of a file's URL; " +
			`as in Salt, KEY=VALUE on a command line must be one line, so write text='"first\nsecond"'`)
	}
	if !isRemote(s.url) {
		if s.hash != "" {
			call.Note("as in Salt, no hash is checked for " + shown(s.url) + ", which is not downloaded")
		}
		return cp.Open(call, saltenv, s.url)
	}
	concealCredentials(call, s.url)
	want, err := s.checksum(ctx, call, saltenv)
	if err != nil {
		return tree.File{}, err
	}
	content, err := download(ctx, call, s.url, want)
	if err != nil {
		return tree.File{}, fmt.Errorf("Failed to cache %s: %w", shown(s.url), err) //nolint:staticcheck // Salt's words
	}
	return cp.Decoded(tree.File{Env: saltenv, Path: shown(s.url)}, content)
}

func download(ctx context.Context, call *proxy.Call, url string, want checksum) ([]byte, error) {
	cfg := call.Config()
	if want == "" {
		return http.Download(ctx, cfg, url) // nothing would tell that a copy is stale
	}
	// With the URL in the key, a new URL with the old hash fails, as it would in a new process.
	return call.Download(ctx, string(want)+" "+url, func(ctx context.Context) ([]byte, error) {
		content, err := http.Download(ctx, cfg, url)
		if err != nil {
			return nil, err
		}
		return content, want.verify(content)
	})
}

func isRemote(url string) bool {
	return strings.HasPrefix(url, "http://") || strings.HasPrefix(url, "https://")
}

// splitURL parts a URL into what may be shown, its login and its query. It does not
// parse it, since a password with a stray '/' or '#' in it is a password all the same.
func splitURL(url string) (public, login, query string) {
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok || scheme == "salt" || scheme == "file" {
		return url, "", ""
	}
	at := strings.LastIndexByte(rest, '@')
	login = rest[:max(at, 0)]
	if strings.Contains(login, "?") { // either could hold the other's mark
		_, query, _ = strings.Cut(rest, "?")
		return scheme + "://...", login, query
	}
	location, query, _ := strings.Cut(rest[at+1:], "?")
	return scheme + "://" + location, login, query
}

// shown returns a URL without the parts that may hold a credential.
func shown(url string) string {
	public, _, _ := splitURL(url)
	return public
}

// concealCredentials keeps those parts out of the job's stored arguments too.
func concealCredentials(call *proxy.Call, url string) {
	_, login, query := splitURL(url)
	if login != "" {
		call.AddSecret(login + "@")
	}
	if query != "" {
		call.AddSecret("?" + query)
	}
}
