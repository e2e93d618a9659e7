package netbox

import (
	"cmp"
	"crypto/tls"
	"net/url"
	"strings"
	"time"
	"unicode"

	"goproxy/internal/fileio"
	"goproxy/internal/salt/fields"
	"goproxy/internal/source/external"
	"goproxy/internal/webclient"
)

// The settings that Salt lacks. A pillar and the roster both take them, but for the last.
const (
	caFileKey          = "ca_file"
	updateIntervalKey  = "update_interval"
	refetchIntervalKey = "refetch_interval"
	platformsKey       = "platforms"
	optionalKey        = "optional_ids"
	allowHiddenKey     = "allow_hidden"
)

func commonKeys(more ...string) []string {
	return append(more, caFileKey, updateIntervalKey, refetchIntervalKey, platformsKey, optionalKey)
}

const (
	defaultUpdateInterval  = time.Minute
	defaultRefetchInterval = 15 * time.Minute
	maxInterval            = 7 * 24 * time.Hour
)

// openSource reads the settings that a pillar and the roster have in common. Its error is also that of any earlier field.
func openSource(h *external.Host, f fields.Field, api, token string, want selection) (*source, error) {
	s := &source{want: want, optional: f.Get(optionalKey).Texts(), platforms: readPlatforms(f.Get(platformsKey))}
	update, hasUpdate := readInterval(f.Get(updateIntervalKey), time.Second)
	refetch, hasRefetch := readInterval(f.Get(refetchIntervalKey), 0)
	if f.Err() != nil {
		return nil, f.Err()
	}
	s.server, _ = external.Shared(h, [2]string{api, token}, func() (*server, error) { return newServer(h, api, token), nil })
	if hasUpdate {
		s.server.feed.Interval = update
	}
	if hasRefetch {
		s.server.refetchInterval = refetch
	}
	return s, s.server.trust(h, f.Get(caFileKey))
}

func newServer(h *external.Host, api, token string) *server {
	s := &server{client: client{api, token, newHTTPClient(nil)}, refetchInterval: defaultRefetchInterval, logEndpoint: logEndpoint}
	s.feed = h.AddFeed("netbox "+strings.TrimSuffix(api, "/api/"), external.Polling{Interval: defaultUpdateInterval, Update: s.update})
	return s
}

// trust has the server's certificate checked against the file that a field names, or else Salt's ca_bundle.
func (s *server) trust(h *external.Host, f fields.Field) error {
	if !f.IsSet() && s.caFile == "" && strings.HasPrefix(s.api, "https:") {
		const key = "ca_bundle"
		f = fields.At(h.Config, cmp.Or(h.Config.MasterOpts().Get(key), h.Config.Opts.Get(key)), key)
	}
	if f.Text() == "" {
		return f.Err()
	}
	s.caFile = fileio.Abs(h.Config.Dir, f.Text())
	authorities, err := webclient.ReadAuthorities(s.caFile)
	if err != nil {
		f.Failf("cannot be read: %w", err)
		return f.Err()
	}
	s.http = newHTTPClient(&tls.Config{RootCAs: authorities})
	return nil
}

func readInterval(f fields.Field, least time.Duration) (_ time.Duration, isSet bool) {
	if seconds := f.Int(); f.IsSet() && (seconds < int(least.Seconds()) || seconds > int(maxInterval.Seconds())) {
		f.Failf("must be from %.0f to %.0f seconds", least.Seconds(), maxInterval.Seconds())
	}
	return time.Duration(f.Int()) * time.Second, f.IsSet()
}

// readURL returns a URL with no slash at its end.
func readURL(h *external.Host, f fields.Field) string {
	u, err := url.Parse(strings.TrimSpace(f.Text()))
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		f.Failf("must be a URL that starts with https:// or http://")
		return ""
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		if password, ok := u.User.Password(); ok {
			h.AddSecret(password)
		}
		f.Failf("must have no login, '?' or '#'")
	}
	return strings.TrimRight(u.String(), "/")
}

func readToken(h *external.Host, f fields.Field) string {
	token := strings.TrimSpace(f.Text())
	if token == "" {
		return ""
	}
	for _, part := range tokenParts(token) {
		h.AddSecret(part)
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII }) {
		f.Failf("must be the token alone, without 'Bearer', 'Token' or a line break")
	}
	return token
}
