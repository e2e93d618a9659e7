package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"goproxy/internal/fileio"
	"goproxy/internal/fleet"
	"goproxy/internal/job"
	"goproxy/internal/lazy"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/fields"
	"goproxy/proxy"
	"goproxy/value"
)

// settings are the key cluster of the configuration, but for its sites.
type settings struct {
	urls, name, key, site string
	replicas              int // 0 for what suits the servers
	keep                  time.Duration

	user, password, token                string
	credsFile, caFile, certFile, keyFile string
}

// IsConfigured reports whether a configuration is that of a cluster. Any other
// value of the key is the user's own, for templates.
func IsConfigured(cfg *config.Config) bool {
	setting, _ := cfg.Opts.Get("cluster").(*value.Dict)
	return setting.Has("nats")
}

// Check reports what is wrong with the key cluster of a configuration.
func Check(cfg *config.Config) error {
	if !IsConfigured(cfg) {
		return nil
	}
	_, err := readSettings(cfg)
	return err
}

var namePattern = lazy.Regexp(`^[A-Za-z0-9_-]{1,64}$`)

func readSettings(cfg *config.Config) (settings, error) {
	f := fields.Setting(cfg, "cluster")
	f.Only("nats", "name", "key", "replicas", "site", "sites", "user", "password", "token", "creds_file", "ca_file", "cert_file", "key_file")
	path := func(key string) string {
		if file := f.Get(key).Text(); file != "" {
			return fileio.Abs(cfg.Dir, file)
		}
		return ""
	}
	s := settings{
		urls: readURLs(f.Get("nats")), name: cmp.Or(f.Get("name").Text(), "goproxy"), site: f.Get("site").Text(), keep: cfg.KeepJobs,
		user: f.Get("user").Text(), password: f.Get("password").Text(), token: f.Get("token").Text(),
		credsFile: path("creds_file"), caFile: path("ca_file"), certFile: path("cert_file"), keyFile: path("key_file"),
	}
	if f.Get("key").IsSet() {
		s.key = f.Get("key").Secret()
	}
	if s.replicas, _ = f.Get("replicas").Value.(int); f.Get("replicas").IsSet() && (s.replicas < 1 || s.replicas > 5) {
		f.Get("replicas").Failf("must be a number from 1 to 5")
	}
	if !namePattern().MatchString(s.name) {
		f.Get("name").Failf("must have only letters, digits, _ and -")
	}
	for _, site := range f.Get("sites").Members() {
		if site.Text() == "" {
			site.Failf("must be a target")
		}
	}
	if s.site != "" && !f.Get("sites").Dict().Has(s.site) {
		f.Get("site").Failf("is not one of cluster:sites")
	}
	if s.isExposed(true) {
		f.Get("nats").Failf("%w", errNeedsKey)
	}
	return s, f.Err()
}

func readURLs(f fields.Field) string {
	urls, isText := f.Value.(string)
	if !isText {
		urls = strings.Join(f.Texts(), ",")
	}
	// The library would fall back on a default, or quote a password in its error.
	if urls = strings.TrimSpace(urls); urls == "" || strings.ContainsFunc(urls, func(r rune) bool { return r < ' ' }) {
		f.Failf("must be a URL such as nats://nats.example.net:4222, or a list of them")
	}
	return urls
}

// unknownSite is that of a device which cannot be placed. No instance has it.
const unknownSite = "?"

// sitesOf returns the site of each device that is tied to one: the first whose
// target matches it. The error tells of the devices that cannot be placed.
func sitesOf(ctx context.Context, rt *proxy.Runtime, ids []string) (sites map[string]string, err error) {
	sites = map[string]string{}
	for _, site := range fields.Setting(rt.Snapshot().Config(), "cluster").Get("sites").Members() {
		selection, selectErr := fleet.SelectAmong(ctx, rt, job.Target{Expr: site.Text()}, func() ([]string, error) { return ids, nil })
		if selectErr != nil && !errors.Is(selectErr, fleet.ErrNoDevice) {
			return nil, fmt.Errorf("cluster:sites:%s: %w", site.Name(), selectErr)
		}
		for _, id := range selection.IDs {
			sites[id] = cmp.Or(sites[id], site.Name())
		}
		for _, device := range selection.Undecided {
			if sites[device.ID] == "" {
				sites[device.ID] = unknownSite
				err = cmp.Or(err, fmt.Errorf("%s has no owner: cluster:sites:%s: %w", device.ID, site.Name(), device.Err))
			}
		}
	}
	return sites, err
}
