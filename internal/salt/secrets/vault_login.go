package secrets

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"goproxy/internal/lazy"
	"goproxy/value"
)

// vaultLogin is a token and its lease. It outlasts a reload, since a secret id may be for one use.
type vaultLogin struct {
	issued     atomic.Value               // the latest token that AppRole gave
	successors lazy.Cache[string, string] // each such token, by the one that it replaced

	renewing sync.Mutex // guards lease
	lease    lease
}

func newVaultLogin() (*vaultLogin, error) {
	return &vaultLogin{successors: lazy.Cache[string, string]{Limit: maxKeptLogins}}, nil
}

// get reads a path of the API. Under AppRole it logs in at first, and again when the token has expired.
func (v *vault) get(ctx context.Context, path string) (*value.Dict, error) {
	if v.token != "" {
		return v.send(ctx, http.MethodGet, path, v.token, "")
	}
	token, _ := v.issued.Load().(string)
	if token != "" {
		reply, err := v.send(ctx, http.MethodGet, path, token, "")
		if !hasStatus(err, http.StatusForbidden) || !v.expired(ctx, token) {
			return reply, err
		}
	}
	token, err := v.successors.Get(ctx, token, func() (string, error) { return v.login(ctx) })
	if err != nil {
		return nil, err
	}
	return v.send(ctx, http.MethodGet, path, token, "")
}

// expired tells a dead token from a forbidden path, which must not use up a secret id.
func (v *vault) expired(ctx context.Context, token string) bool {
	_, err := v.send(ctx, http.MethodGet, "auth/token/lookup-self", token, "")
	return hasStatus(err, http.StatusForbidden)
}

func (v *vault) login(ctx context.Context) (string, error) {
	credentials := value.NewDict("role_id", v.roleID)
	if v.secretID != "" {
		credentials.Set("secret_id", v.secretID)
	}
	body, err := value.FormatJSON(credentials, value.JSONStyle{})
	if err != nil {
		return "", err
	}
	reply, err := v.send(ctx, http.MethodPost, "auth/"+v.approleMount+"/login", "", body)
	if err != nil {
		// Not wrapped: its status says nothing about the path that was asked for.
		return "", errors.New("logging in with AppRole: " + err.Error())
	}
	token := value.Text(child(reply, "auth").Get("client_token"))
	if token == "" {
		return "", errors.New("logging in with AppRole: Vault's reply has no token")
	}
	v.issued.Store(token)
	return token, nil
}

// lease is what is known of a token's life.
type lease struct {
	token   string
	ends    time.Time // zero until Vault has said
	due     time.Time // when to ask Vault next
	isFinal bool      // the token cannot be renewed, or needs no renewal
}

// RenewVaultToken renews the token if that is due, as each look-up does. It reports whether there may be
// a token to call it for again: a daemon must, since its token would lapse while no job reads a secret.
func (s *Store) RenewVaultToken(ctx context.Context) (usesVault bool) {
	usesVault = s.settings.Has("vault") || !s.vaultLogins.IsEmpty()
	for _, setting := range s.settings.All() {
		profile, _ := setting.(*value.Dict)
		usesVault = usesVault || profile.Get("driver") == "vault"
	}
	if !usesVault {
		return false
	}
	if v, err := s.Access(nil, func(string) {}).vault(ctx); err == nil { // the job that needs Vault reports the settings
		v.keepAlive(ctx)
	}
	return true
}

// keepAlive renews the token once a third of its lease has passed. A failure
// is only logged, since the token is good until then.
func (v *vault) keepAlive(ctx context.Context) {
	if !v.renewing.TryLock() {
		return
	}
	defer v.renewing.Unlock()
	issued, _ := v.issued.Load().(string)
	if token := cmp.Or(v.token, issued); token != v.lease.token {
		v.lease = lease{token: token}
	}
	if v.lease.token == "" || v.lease.isFinal || time.Now().Before(v.lease.due) {
		return
	}
	err := v.renew(ctx)
	if err == nil || ctx.Err() != nil {
		return
	}
	const pause = 10 * time.Second
	if v.lease.due = time.Now().Add(pause); time.Now().Before(v.lease.ends) {
		v.lease.due = time.Now().Add(max(time.Until(v.lease.ends)/3, time.Second))
	}
	v.lease.isFinal = hasStatus(err, http.StatusBadRequest) || hasStatus(err, http.StatusForbidden)
	// Each token of AppRole's comes to its end, and a narrow policy may hide a token's lease.
	if !v.lease.isFinal || v.token != "" && !v.lease.ends.IsZero() {
		slog.WarnContext(ctx, "vault-token-not-renewed", "error", err)
	}
}

func (v *vault) renew(ctx context.Context) error {
	l := &v.lease
	if l.ends.IsZero() {
		reply, err := v.send(ctx, http.MethodGet, "auth/token/lookup-self", l.token, "")
		if err != nil {
			return err
		}
		token := child(reply, "data")
		l.ends = time.Now().Add(seconds(token.Get("ttl")))
		l.due = l.ends.Add(-seconds(token.Get("creation_ttl")) * 2 / 3)
		// Each renewal would take one of a limited number of uses.
		if l.isFinal = !value.Truth(token.Get("renewable")) || value.Truth(token.Get("num_uses")); l.isFinal || time.Now().Before(l.due) {
			return nil
		}
	}
	reply, err := v.send(ctx, http.MethodPost, "auth/token/renew-self", l.token, "{}")
	if err != nil {
		return err
	}
	granted := seconds(child(reply, "auth").Get("lease_duration"))
	l.ends, l.due = time.Now().Add(granted), time.Now().Add(max(granted/3, time.Second))
	return nil
}

func seconds(v any) time.Duration {
	n, _ := v.(int)
	return time.Duration(n) * time.Second
}
