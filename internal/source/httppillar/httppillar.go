// Package httppillar is the external pillars http_json and http_yaml.
package httppillar

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"goproxy/internal/redact"
	"goproxy/internal/salt/fields"
	"goproxy/internal/source/external"
	"goproxy/internal/source/fetch"
	"goproxy/internal/webclient"
	"goproxy/value"
)

// entry is one item of ext_pillar.
type entry struct {
	address
	reader fetch.Reader
	header http.Header
	client *http.Client
}

// OpenJSON opens an entry of http_json.
func OpenJSON(_ context.Context, h *external.Host, f fields.Field) (external.Pillar, error) {
	return open(h, f, fetch.JSON, "namespace")
}

// OpenYAML opens an entry of http_yaml.
func OpenYAML(_ context.Context, h *external.Host, f fields.Field) (external.Pillar, error) {
	return open(h, f, fetch.YAML)
}

func open(h *external.Host, f fields.Field, format fetch.Format, more ...string) (external.Pillar, error) {
	args := f.Arguments(append([]string{"url", "with_grains", "header_dict", "auth", "username", "password"}, more...)...)
	e := &entry{
		address: readAddress(h, args["url"], args["with_grains"].Flag()),
		reader:  fetch.Reader{Format: format, What: "the reply", At: f.Position(), Namespace: args["namespace"].Text()},
		header:  readHeader(h, args),
	}
	if f.Err() != nil {
		return nil, f.Err()
	}
	var err error
	if e.client, err = newClient(h.Config, len(e.header) > 0); err != nil {
		return nil, err
	}
	source := fetch.NewSource(h, f.Name()+" "+e.origin)
	return func() external.PillarView {
		replies := &fetch.Cache[fetch.Document]{Source: source}
		return external.PillarView{AnyText: e.anyGrain, Read: func(ctx context.Context, q external.Query) (*value.Dict, error) {
			url, err := e.expand(q)
			if err != nil {
				return nil, err
			}
			doc, err := replies.Get(ctx, url, func() (fetch.Document, error) { return e.get(ctx, url) })
			if err != nil {
				return nil, fmt.Errorf("%s: %w", e.origin, err)
			}
			return e.reader.Take(doc, q), nil
		}}
	}, nil
}

// shortestToken keeps a header such as "X-Site: ams" from masking that word in every diff.
const shortestToken = 8

func readHeader(h *external.Host, args map[string]fields.Field) http.Header {
	header := http.Header{}
	for _, member := range args["header_dict"].Members() {
		name, text := http.CanonicalHeaderKey(member.Name()), strings.TrimSpace(member.Text())
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(text) {
			member.Failf("is not a valid header")
		}
		header.Set(name, text)
		if !slices.Contains([]string{"Accept", "Content-Type", "User-Agent"}, name) {
			addSecret(h, name, text)
			addSecret(h, name, text[strings.LastIndexByte(text, ' ')+1:]) // what follows "Bearer"
		}
	}
	user, password := args["username"].Text(), args["password"].Text()
	if auth := args["auth"].Texts(); len(auth) == 2 {
		user, password = auth[0], auth[1]
	} else if len(auth) > 0 {
		args["auth"].Failf("must be a list of a user's name and a password")
	}
	if user != "" {
		encoded := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
		header.Set("Authorization", "Basic "+encoded)
		h.AddSecret(password)
		h.AddSecret(encoded)
	} else if password != "" {
		args["password"].Failf("needs a username")
	}
	return header
}

func addSecret(h *external.Host, key, text string) {
	if len(text) >= shortestToken || namesSecret(key, text) {
		h.AddSecret(text)
	}
}

func namesSecret(key, text string) bool { return len(redact.FindSecrets(value.NewDict(key, text))) > 0 }

func (e *entry) get(ctx context.Context, url string) (fetch.Document, error) {
	reply, err := webclient.Get(ctx, e.client, url, e.header, fetch.MaxSize)
	switch {
	case err != nil:
		return fetch.Document{}, classify(err)
	// The first half of a YAML text is often valid, which is never so with a JSON object.
	case reply.Unframed && e.reader.Format == fetch.YAML && !bytes.HasSuffix(bytes.TrimSpace(reply.Body), []byte("\n...")):
		return fetch.Document{}, errors.New("the reply may have been cut short, since it has no Content-Length and is not chunked; " +
			"have the server send either, or end the YAML with a line of three dots")
	}
	return e.reader.Read(reply.Body)
}

// classify says what a failure means for other devices.
func classify(err error) error {
	refusal, answered := errors.AsType[*webclient.StatusError](err)
	switch {
	case errors.Is(err, webclient.ErrTooLarge):
		return fetch.OfOne(err)
	case !answered, refusal.Status >= http.StatusBadGateway:
		return fetch.NoAnswer(err)
	case refusal.Status == http.StatusNotFound:
		return fetch.OfOne(err)
	case refusal.Header.Get("Location") != "" && refusal.Status < http.StatusBadRequest:
		return fmt.Errorf("%w, and goproxy follows at most %d redirects, none from HTTPS to HTTP, and none to another server with a header or a login", err, maxRedirects)
	}
	return err
}
