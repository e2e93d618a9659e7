package netbox

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"goproxy/internal/webclient"
	"goproxy/value"
)

// requestsAtOnce leaves some of NetBox's workers, of which it has five by default, to its other users.
const requestsAtOnce = 3

// client sends requests below one URL. It follows no link that a reply gives, so the token goes nowhere else.
type client struct {
	api   string // ends in a slash
	token string
	http  *http.Client
}

func newHTTPClient(security *tls.Config) *http.Client {
	return webclient.New(webclient.Options{
		TLS: security, Proxy: http.ProxyFromEnvironment, Redirect: followUpgrade,
		Timeout: requestTimeout, ConnectTimeout: connectTimeout, KeepAlive: 30 * time.Second,
	})
}

// followUpgrade follows only a redirect from HTTP to HTTPS on the same host.
func followUpgrade(next *http.Request, via []*http.Request) error {
	if from := via[len(via)-1].URL; from.Scheme == "http" && next.URL.Scheme == "https" && next.URL.Hostname() == from.Hostname() {
		return nil
	}
	return http.ErrUseLastResponse
}

func (c *client) header() http.Header {
	header := http.Header{"Accept": {"application/json"}}
	if strings.HasPrefix(c.token, "nbt_") {
		header.Set("Authorization", "Bearer "+c.token)
	} else if c.token != "" {
		header.Set("Authorization", "Token "+c.token)
	}
	return header
}

// page is part of a list.
type page struct {
	Count   *int
	Results []json.RawMessage
}

func (c *client) page(ctx context.Context, endpoint string, query url.Values) (p page, _ error) {
	reply, err := webclient.Get(ctx, c.http, c.api+endpoint+"/?"+query.Encode(), c.header(), maxReply)
	if err != nil {
		return page{}, c.explain(endpoint, err)
	}
	if json.Unmarshal(reply.Body, &p) != nil || p.Count == nil || p.Results == nil {
		return page{}, c.explain(endpoint, errNotAPI)
	}
	return p, nil
}

var errNotAPI = errors.New("the reply is not a whole list from NetBox's API; is a login page in the way, or is the URL wrong?")

// probe finds out with one short request whether NetBox answers and takes the token.
func (c *client) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if _, err := webclient.GetOnce(ctx, c.http, c.api, c.header(), maxReply); err != nil {
		return c.explain("", err)
	}
	return nil
}

// checkToken is [client.probe] with the usual patience.
func (c *client) checkToken(ctx context.Context) error {
	if _, err := webclient.Get(ctx, c.http, c.api, c.header(), maxReply); err != nil {
		return c.explain("", err)
	}
	return nil
}

func (c *client) explain(endpoint string, err error) error {
	var more string
	switch statusOf(err) / 100 {
	case 3:
		more = "; goproxy takes the token to no other address, so give the URL of the API itself"
	case 4:
		more = c.complaint(err)
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		more = "; name the authority in " + caFileKey
	}
	return fmt.Errorf("reading %s%s: %w%s", c.api, endpoint, err, more)
}

// complaint quotes what NetBox has said in a refusal.
func (c *client) complaint(err error) string {
	var parts []string
	complaints := complaintsOf(err)
	for _, key := range slices.Sorted(maps.Keys(complaints)) {
		text := fmt.Sprint(complaints[key])
		if key != "detail" {
			text = key + ": " + strings.Trim(text, "[]")
		}
		parts = append(parts, text)
	}
	text := strings.Join(parts, "; ")
	if text == "" || c.token != "" && slices.ContainsFunc(tokenParts(c.token), func(part string) bool { return strings.Contains(text, part) }) {
		return ""
	}
	return fmt.Sprintf(": %.300q", text)
}

// tokenParts returns a token and, for a v2 token, the secret that follows its key.
func tokenParts(token string) []string {
	return value.Unique([]string{token, token[strings.IndexByte(token, '.')+1:]})
}

// statusOf returns the HTTP status of a refusal, or 0.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*webclient.StatusError](err); ok {
		return refusal.Status
	}
	return 0
}

// complaintsOf returns the body of a refusal, whose keys are "detail" or the filters that are wrong.
func complaintsOf(err error) (complaints map[string]any) {
	if refusal, ok := errors.AsType[*webclient.StatusError](err); ok {
		_ = json.Unmarshal(refusal.Body, &complaints) // a reverse proxy's is HTML
	}
	return complaints
}

// with returns a copy of a query, which may be nil, in which a key has these values.
func with(query url.Values, key string, values ...string) url.Values {
	next := url.Values{}
	maps.Copy(next, query)
	next[key] = values
	return next
}
