package secrets

import (
	"cmp"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/salttest"
)

// mockVault has a version 1 engine at old/ and a version 2 engine at team/kv/.
type mockVault struct {
	mu                      sync.Mutex
	namespace, approleMount string
	token                   string // the only one that is valid
	password                string
	logins, reads           int
}

func (m *mockVault) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	refuse := func(status int, reason string) { http.Error(w, fmt.Sprintf(`{"errors": [%q]}`, reason), status) }
	token := r.Header.Get("X-Vault-Token")
	switch path := strings.TrimPrefix(r.URL.Path, "/v1/"); {
	case r.Header.Get("X-Vault-Namespace") != m.namespace:
		refuse(http.StatusBadRequest, "wrong namespace")
	case path == "auth/"+cmp.Or(m.approleMount, "approle")+"/login":
		if body := string(must(io.ReadAll(r.Body))); body != `{"role_id": "hush-role", "secret_id": "hush-id"}` {
			refuse(http.StatusBadRequest, "invalid: "+body)
			return
		}
		m.logins++
		m.token = fmt.Sprint("hush-issued-", m.logins)
		fmt.Fprintf(w, `{"auth": {"client_token": %q}}`, m.token)
	case token != m.token || path == "old/denied":
		refuse(http.StatusForbidden, "permission denied for "+token)
	case path == "auth/token/lookup-self":
		fmt.Fprint(w, `{"data": {}}`)
	case strings.HasPrefix(path, "sys/internal/ui/mounts/old"):
		fmt.Fprint(w, `{"data": {"path": "old/", "type": "kv", "options": null}}`)
	case strings.HasPrefix(path, "sys/internal/ui/mounts/team/kv"):
		fmt.Fprint(w, `{"data": {"path": "team/kv/", "type": "kv", "options": {"version": "2"}}}`)
	case path == "old/eos", path == "old/a #%b", path == "undescribed/eos":
		fmt.Fprint(w, `{"data": {"password": "hush1", "a/b": 7}}`)
	case path == "team/kv/data/net/eos":
		m.reads++
		fmt.Fprintf(w, `{"data": {"data": {"user": "ops", "password": %q}, "metadata": {}}}`, m.password)
	case path == "old/standby":
		http.Redirect(w, r, "/v1/old/eos", http.StatusTemporaryRedirect)
	case path == "old/moved":
		http.Redirect(w, r, "/v1/old/eos", http.StatusFound)
	case path == "old/page":
		fmt.Fprint(w, "<html>hush")
	case path == "old/huge":
		fmt.Fprint(w, strings.Repeat(" ", MaxSize+1))
	default:
		http.Error(w, `{"errors": []}`, http.StatusNotFound)
	}
}

func (m *mockVault) change(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func withVault(t *testing.T, settings string, env map[string]string) *site {
	return must(load(t, salttest.Files{"goproxy.yml": "v: {driver: vault}\ne: {driver: env}\nvault: " + settings}, env))
}

func TestVaultKeys(t *testing.T) {
	url := serve(t, &mockVault{token: "hush-token", password: "hush2"})
	s := withVault(t, "", map[string]string{"VAULT_ADDR": url + "/", "VAULT_TOKEN": "hush-token\n"})
	for key, want := range map[string]string{
		"old/eos/password": "'hush1'", "old/eos?password": "'hush1'", "old/eos?a/b": "7", "old/a #%b/password": "'hush1'",
		"old/standby/password": "'hush1'", "undescribed/eos/password": "'hush1'",
		"team/kv/net/eos/password": "'hush2'", "team/kv/data/net/eos?password": "'hush2'",
		"team/kv/net/eos": "{'user': 'ops', 'password': 'hush2'}",
	} {
		s.want("sdb://v/"+key, want)
	}
	for key, cause := range map[string]string{
		"old/eos/typo": `has no key "typo"`, "team/kv/net/eos/typo": `has no key "typo"`,
		"old/gone/a": `no secret "old/gone"`, "team/kv/gone/a": `no secret "team/kv/gone"`,
		"old/denied/a": `403 Forbidden: "permission denied for ..."`, "old/moved/password": "302",
		"old/page/a": "not a JSON object", "old/huge/a": "size",
		"old": "MOUNT/PATH/KEY", "old/../sys/a": "MOUNT/PATH/KEY", "old/eos?": "MOUNT/PATH/KEY",
	} {
		s.wantFailure("sdb://v/"+key, cause)
	}
}

func TestVaultLoginIsSharedKeptAndRenewed(t *testing.T) {
	m := &mockVault{namespace: "net", password: "first"}
	s := withVault(t, "{url: '"+serve(t, m)+"', namespace: net, auth: {method: approle, role_id: hush-role, secret_id: sdb://e/ID}}",
		map[string]string{"ID": "hush-id"})
	round := func(password string, logins, reads int) {
		t.Helper()
		var jobs sync.WaitGroup
		for range 16 {
			job := *s
			job.concealed = nil
			jobs.Go(func() { job.want("sdb://v/team/kv/net/eos/password", password) })
			jobs.Go(func() { must(s.store.Access(nil, func(string) {}).Get(t.Context(), "sdb://v/old/eos/password")) })
		}
		jobs.Wait()
		s.wantFailure("sdb://v/old/denied/a", "403")
		m.change(func() {
			if m.logins != logins || m.reads != reads {
				t.Errorf("%d logins and %d reads, want %d and %d", m.logins, m.reads, logins, reads)
			}
		})
	}
	round("'first'", 1, 1)
	m.change(func() { m.password = "second" })
	round("'first'", 1, 1)
	s.store = s.store.Fresh()
	round("'second'", 1, 2)
	m.change(func() { m.token = "lapsed" })
	s.store = s.store.Fresh()
	round("'second'", 2, 3)
	s.store = s.store.Next(s.store.getenv)
	s.store.SetConfig(must(config.Load(s.config.Dir, s.store.getenv, s.store.Resolver(t.Context()))))
	round("'second'", 2, 4)
}

func TestVaultSettings(t *testing.T) {
	url := "url: '" + serve(t, &mockVault{token: "hush-token"}) + "'"
	for settings, cause := range map[string]string{
		"":                                       "vault:server:url or $VAULT_ADDR",
		"url: 'ftp://hush@127.0.0.1'":            "vault:server:url or $VAULT_ADDR",
		url:                                      "there is no token",
		url + ", auth: {token: hush-wrong}":      "403",
		url + `, auth: {token: "hush\nx"}`:       "invalid header",
		url + ", auth: {method: wrapped_token}":  "token or approle",
		url + ", auth: {method: approle}":        "role_id is missing",
		url + ", verify: gone, auth: {token: x}": "no such file",
		url + ", auth: {method: approle, role_id: hush-role, secret_id: hush-wrong}": "logging in with AppRole: Vault answered 400",
	} {
		withVault(t, "{"+settings+"}", nil).wantFailure("sdb://v/old/eos/password", cause)
	}
	files := salttest.Files{"master": "v: {driver: vault}\nvault: {" + url + ", auth: {token: hush-token}}", "proxy": "vault: {config_location: master}"}
	must(load(t, files, nil)).want("sdb://v/old/eos/password", "'hush1'")
}

func TestVaultSettingsAsTheExtensionSpellsThem(t *testing.T) {
	url := serve(t, &mockVault{namespace: "net", approleMount: "team/proxies"})
	const auth = "auth: {method: approle, approle_mount: team/proxies/, role_id: hush-role, secret_id: hush-id}"
	settings := "vault: {server: {url: '" + url + "', namespace: net}, " + auth + "}"
	must(load(t, salttest.Files{"master": "v: {driver: vault}", "proxy": settings}, nil)).want("sdb://v/old/eos/password", "'hush1'")

	s := withVault(t, "{namespace: net, server: {url: '"+url+"', namespace: other, urls: []}, cache: {backend: disk}, "+auth+"}", nil)
	s.want("sdb://v/old/eos/password", "'hush1'")
	if got := fmt.Sprint(s.store.IgnoredVaultKeys()); got != "[[vault server namespace] [vault server urls] [vault cache]]" {
		t.Errorf("ignored: %s", got)
	}
}

func TestVaultCertificateIsChecked(t *testing.T) {
	server := httptest.NewUnstartedServer(&mockVault{token: "hush"})
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	env := map[string]string{"VAULT_ADDR": server.URL, "VAULT_TOKEN": "hush"}
	const uri = "sdb://v/old/eos/password"
	withVault(t, "", env).wantFailure(uri, "certificate")
	withVault(t, "{verify: false}", env).want(uri, "'hush1'")
	withVault(t, "{server: {verify: false}}", env).want(uri, "'hush1'")
	withVault(t, "{server: {verify: default}}", env).wantFailure(uri, "unknown authority")
	withVault(t, "{server: {verify: '-----BEGIN CERTIFICATE-----'}}", env).wantFailure(uri, "damaged")
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for _, settings := range []string{"{verify: ca.pem}", "{server: {verify: ca.pem}}", fmt.Sprintf("{server: {verify: %q}}", authority)} {
		s := withVault(t, settings, env)
		salttest.Write(t, salttest.Files{"ca.pem": authority})
		s.want(uri, "'hush1'")
	}
}

func TestSilentVaultEndsWithTheJob(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	url := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	_, err := withVault(t, "", map[string]string{"VAULT_ADDR": url, "VAULT_TOKEN": "hush"}).access().Get(ctx, "sdb://v/old/eos/password")
	wantError(t, err, "context canceled")
}
