//go:build interop

package servers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"goproxy/internal/parallel"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

const (
	vaultRootToken = "root"
	// vaultLease is the life of the tests' tokens, unless they are renewed.
	vaultLease = 6 * time.Second
)

// vaultServer is Vault in development mode, with a KV engine of version 2 at secret/ and one of version 1 at old/.
type vaultServer struct {
	t   *testing.T
	url string
}

// vaultReply has the fields of Vault's replies that the tests need.
type vaultReply struct {
	Auth struct {
		Token string `json:"client_token"`
	}
	Data struct {
		RoleID   string `json:"role_id"`
		SecretID string `json:"secret_id"`
	}
}

func startVault(ctx context.Context, t *testing.T) vaultServer {
	address := fmt.Sprint("127.0.0.1:", testkit.FreePort(t))
	process, err := harness.Start(ctx, t, installed(t, "servers", "vault"),
		"server", "-dev", "-dev-no-store-token", "-dev-root-token-id="+vaultRootToken, "-dev-listen-address="+address)
	testkit.Must(t, err)
	v := vaultServer{t: t, url: "http://" + address}
	testkit.Must(t, harness.Await(ctx, func() error {
		_, err := v.try(vaultRootToken, "secret/data/net/eos", `{"data": {"password": "from-two"}}`)
		return errors.Join(process.Exited(), err)
	}))
	v.post("sys/mounts/old", `{"type": "kv", "options": {"version": "1"}}`)
	v.post("old/net/eos", `{"password": "from-one"}`)
	v.post("sys/policies/acl/net", `{"policy": "path \"secret/data/net/*\" {capabilities = [\"read\"]} path \"old/net/*\" {capabilities = [\"read\"]}"}`)
	return v
}

// try posts a body, or without one reads.
func (v vaultServer) try(token, path, body string) (reply vaultReply, err error) {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.url+"/v1/"+path, strings.NewReader(body))
	testkit.Must(v.t, err)
	request.Header.Set("X-Vault-Token", token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	raw, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusNoContent {
		return reply, err
	} else if response.StatusCode != http.StatusOK {
		return reply, fmt.Errorf("%s: %s: %s", path, response.Status, raw)
	}
	err = json.Unmarshal(raw, &reply)
	return reply, err
}

func (v vaultServer) post(path, body string) vaultReply {
	v.t.Helper()
	reply, err := v.try(vaultRootToken, path, body)
	testkit.Must(v.t, err)
	return reply
}

// site returns a configuration folder that logs in with auth. Its one device needs no switch.
func (v vaultServer) site(auth harness.Settings) string {
	dir := v.t.TempDir()
	testkit.Must(v.t, harness.Settings{
		"devices": []string{"sw1"}, "proxy": harness.Settings{"proxytype": "dummy"}, "state_dir": "state", "lock_dir": "locks",
		"safe": harness.Settings{"driver": "vault"}, "vault": harness.Settings{"server": harness.Settings{"url": v.url}, "auth": auth},
	}.Write(filepath.Join(dir, "goproxy.yml")))
	return dir
}

// wantFromVault requires a key's value, or the cause of its failure.
func wantFromVault(ctx context.Context, t *testing.T, dir, key, want string) {
	t.Helper()
	out, err := harness.Command(ctx, goproxyBinary(t), "call", "-c", dir, "-d", "sw1", "--show-secrets", "sdb.get", "sdb://safe/"+key).CombinedOutput()
	if !strings.Contains(string(out), want) {
		t.Errorf("%s: want %q, got %v:\n%s", key, want, err, out)
	}
}

func startVaultDaemon(ctx context.Context, t *testing.T, dir string) *harness.Process {
	daemon, err := harness.Start(ctx, t, goproxyBinary(t), "run", "-c", dir)
	testkit.Must(t, err)
	awaitVaultDaemon(ctx, t, daemon, "msg=started")
	return daemon
}

func awaitVaultDaemon(ctx context.Context, t *testing.T, daemon *harness.Process, logged string) {
	t.Helper()
	testkit.Must(t, harness.Await(ctx, func() error {
		if strings.Contains(daemon.Log(), logged) {
			return nil
		}
		return errors.Join(daemon.Exited(), daemon.Explain(fmt.Errorf("no %q in the log", logged)))
	}))
}

func TestVaultEngines(t *testing.T) {
	t.Parallel()
	ctx := harness.Lifetime(t)
	v := startVault(ctx, t)
	dir := v.site(harness.Settings{"token": v.post("auth/token/create", `{"policies": ["net"]}`).Auth.Token})
	for key, want := range map[string]string{
		"old/net/eos/password": "from-one", "secret/net/eos/password": "from-two", "secret/net/eos?password": "from-two",
		"secret/net/gone/password": "there is no secret", "secret/other/eos/password": "403 Forbidden",
	} {
		wantFromVault(ctx, t, dir, key, want)
	}

	// The second look-up comes too soon, and is answered with 429.
	v.post("sys/quotas/config", `{"enable_rate_limit_response_headers": true}`)
	v.post("sys/quotas/rate-limit/slow", `{"path": "old/", "rate": 1, "interval": "5s"}`)
	for range 2 {
		wantFromVault(ctx, t, dir, "old/net/eos/password", "from-one")
	}
}

// A periodic token and a secret id for one use share a test, and so the wait for their leases.
func TestVaultLoginsOutliveTheirLeasesInAnIdleDaemon(t *testing.T) {
	t.Parallel()
	ctx := harness.Lifetime(t)
	v := startVault(ctx, t)
	goproxyBinary(t) // before the leases start
	create := func() string {
		return v.post("auth/token/create", fmt.Sprintf(`{"policies": ["net"], "period": %q}`, vaultLease)).Auth.Token
	}
	periodic, withoutDaemon := v.site(harness.Settings{"token": create()}), v.site(harness.Settings{"token": create()})
	startVaultDaemon(ctx, t, periodic)

	const role = "auth/proxies/role/goproxy"
	v.post("sys/auth/proxies", `{"type": "approle"}`)
	v.post(role, fmt.Sprintf(`{"token_policies": ["net"], "token_ttl": %q, "secret_id_num_uses": 1}`, vaultLease))
	oneUse := v.site(harness.Settings{
		"method": "approle", "approle_mount": "proxies", "role_id": v.post(role+"/role-id", "").Data.RoleID, "secret_id": v.post(role+"/secret-id", "{}").Data.SecretID,
	})
	daemon := startVaultDaemon(ctx, t, oneUse)
	wantFromVault(ctx, t, oneUse, "old/net/eos/password", "from-one")
	testkit.Must(t, daemon.Signal(syscall.SIGHUP))
	awaitVaultDaemon(ctx, t, daemon, "reloaded")

	testkit.Must(t, parallel.Sleep(ctx, 2*vaultLease))
	const unread = "secret/net/eos/password"
	wantFromVault(ctx, t, periodic, unread, "from-two")
	wantFromVault(ctx, t, withoutDaemon, unread, "403 Forbidden")
	wantFromVault(ctx, t, oneUse, unread, "from-two")

	daemon.Stop()
	wantFromVault(ctx, t, oneUse, unread, "logging in with AppRole: Vault answered 400")
}
