package cluster

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
)

var errNeedsKey = errors.New("is off loopback and needs no login, so whoever can reach it could change the switches: " +
	"set cluster:key, or make NATS require a login and give it under cluster")

// servers returns the URLs of NATS. It leaves out those that the library will refuse.
func (s settings) servers() (urls []*url.URL) {
	for text := range strings.SplitSeq(s.urls, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		if parsed, err := url.Parse(text); err == nil && parsed.Host != "" {
			urls = append(urls, parsed)
		}
	}
	return urls
}

// isExposed reports whether nothing would keep the network from starting jobs through NATS.
// A server that checks no login takes any, so checksLogin tells whether ours counts.
func (s settings) isExposed(checksLogin bool) bool {
	return s.key == "" && s.certFile == "" && slices.ContainsFunc(s.servers(), func(server *url.URL) bool {
		hasLogin := s.user+s.token+s.credsFile+server.User.Username() != ""
		return !isLoopback(server.Hostname()) && (!hasLogin || !checksLogin)
	})
}

// isLoopback asks no resolver, whose answer could change.
func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}

// checkLogin refuses an exposed server that has turned out to ignore our login.
func (s settings) checkLogin(conn *nats.Conn) error {
	if s.isExposed(conn.AuthRequired()) {
		return fmt.Errorf("cluster:nats %w", errNeedsKey)
	}
	return nil
}
