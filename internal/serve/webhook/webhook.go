// Package webhook turns an authenticated POST into a job.
//
// The configuration fixes the function, and the names and places of its
// arguments. The payload only fills in values, and picks among the managed devices
// by equality: it is never read as a template, as YAML or as a target.
package webhook

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"goproxy/internal/job"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/fields"
	"goproxy/internal/salt/match"
	"goproxy/internal/serve/internal/pace"
	"goproxy/proxy"
	"goproxy/value"
)

// Hook is one entry under webhooks in the configuration.
type Hook struct {
	token, secret string
	when          *value.Dict // the values that each path of the payload may have
	spec          job.Spec    // without its arguments; with no function, the hook only fetches
	fetches       bool

	// These may hold references to the payload.
	args, kwargs   any
	devices        any
	grains, pillar any
	comment        any
}

// Load reads the hooks of a configuration, by name.
func Load(cfg *config.Config, table *proxy.Table) (map[string]*Hook, error) {
	section, hooks := fields.Setting(cfg, "webhooks"), map[string]*Hook{}
	validName := regexp.MustCompile(`^\w[\w.-]*$`)
	for _, f := range section.Members() {
		if !validName.MatchString(f.Name()) {
			f.Failf("needs a name of letters, digits, '_', '.' and '-'")
		}
		own := []string{"token", "secret", "when", "fetch"}
		f.Only(slices.Concat(own, pace.Keys(), []string{"function", "args", "kwargs", "test", "comment", "devices", "target", "grains", "pillar"})...)
		h := &Hook{when: f.Get("when").Dict(), spec: job.Spec{Request: proxy.Request{User: proxy.HookUser + f.Name()}, Strategy: pace.Read(f)}}
		h.readCredential(f)
		isForJob := slices.ContainsFunc(f.Members(), func(member fields.Field) bool { return !slices.Contains(own, member.Name()) })
		if h.fetches = f.Get("fetch").Flag(); isForJob || !h.fetches {
			h.readCall(f, table)
			h.readDevices(f, cfg)
		}
		hooks[f.Name()] = h
	}
	return hooks, section.Err()
}

func (h *Hook) readCredential(f fields.Field) {
	switch token, secret := f.Get("token"), f.Get("secret"); {
	case token.IsSet() == secret.IsSet():
		f.Failf("needs either a token, or a secret for signatures")
	case token.IsSet():
		h.token = token.Secret()
	default:
		h.secret = secret.Secret()
	}
}

func (h *Hook) readCall(f fields.Field, table *proxy.Table) {
	if h.spec.Function = f.Get("function").Text(); f.Get("test").Flag() {
		h.spec.Mode = proxy.DryRun
	}
	h.args, h.kwargs = listPattern(f.Get("args")), dictPattern(f.Get("kwargs"))
	h.comment = pattern(f.Get("comment"))
	function, err := table.Entry(proxy.FunctionKind, h.spec.Function)
	if err != nil {
		f.Get("function").Failf("is wrong: %w", err)
		return
	}
	bound, err := function.Params.Bind(argsOf(h.args, h.kwargs))
	if err != nil {
		f.Failf("does not fit %s: %w", function.Name, err)
		return
	}
	// These would make the payload a switch for dry runs, a template, or the choice of what to run.
	for _, name := range []string{"test", "template_source", "template_name", "template_engine", "fun", "topfn"} {
		given := bound.Extra.Get(name)
		if slices.ContainsFunc(function.Params, func(p value.Param) bool { return p.Name() == name }) {
			given = bound.Get(name)
		}
		var empty filler
		if empty.fill(given); empty.err != nil {
			f.Failf("cannot take the argument '%s' from the payload", name)
		}
	}
}

func (h *Hook) readDevices(f fields.Field, cfg *config.Config) {
	devices, target, grains, pillar := f.Get("devices"), f.Get("target"), f.Get("grains"), f.Get("pillar")
	h.devices, h.grains, h.pillar = pattern(devices), dictPattern(grains), dictPattern(pillar)
	if h.spec.Expr = target.Text(); h.spec.Expr == "" {
		h.spec.Expr = "*"
		if !devices.IsSet() && grains.Dict().Len()+pillar.Dict().Len() == 0 {
			f.Failf("names no device: give devices, target, grains or pillar")
		}
	}
	if _, err := (match.Subject{Nodegroups: cfg.Nodegroups}).Match(match.Compound, h.spec.Expr); err != nil {
		target.Failf("is wrong: %w", err)
	}
}

// Admits reports whether a request carries the hook's token, or a signature of its body.
func (h *Hook) Admits(header http.Header, body []byte) bool {
	if h.token != "" {
		given := header.Get("Authorization")
		if scheme, rest, _ := strings.Cut(given, " "); strings.EqualFold(scheme, "Bearer") || strings.EqualFold(scheme, "Token") {
			given = rest
		}
		return h.isToken(given) || h.isToken(header.Get("X-Gitlab-Token"))
	}
	return h.isSignature(header.Get("X-Hook-Signature"), sha512.New, body) || // NetBox
		h.isSignature(strings.TrimPrefix(header.Get("X-Hub-Signature-256"), "sha256="), sha256.New, body) || // GitHub
		h.isSignature(header.Get("X-Gitea-Signature"), sha256.New, body)
}

// isToken compares digests, so that the time tells nothing of the length either.
func (h *Hook) isToken(given string) bool {
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(h.token))
	return hmac.Equal(got[:], want[:])
}

func (h *Hook) isSignature(given string, algorithm func() hash.Hash, body []byte) bool {
	signature, err := hex.DecodeString(given)
	if err != nil || given == "" {
		return false
	}
	mac := hmac.New(algorithm, []byte(h.secret))
	mac.Write(body)
	return hmac.Equal(signature, mac.Sum(nil))
}

// Key returns what a delivery has in common with its repeats, or "" if they cannot be told.
// A signature covers only the body, so a signed hook goes by nothing else.
func (h *Hook) Key(header http.Header, body []byte) string {
	var id string
	if h.secret == "" {
		id = cmp.Or(header.Get("Idempotency-Key"), header.Get("X-GitHub-Delivery"), header.Get("X-Gitea-Delivery"), header.Get("X-Gitlab-Event-UUID"))
		if id == "" {
			return ""
		}
	}
	// With the body, since GitLab gives one id to all the events that follow from another.
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %s", h.spec.User, id, body)))
}
