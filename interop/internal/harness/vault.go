//go:build interop || bench

package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"goproxy/internal/testkit"
)

const vaultRootToken = "root"

// Vault is a real one in development mode, with a KV engine of version 2 at secret/ and one of version 1 at old/.
type Vault struct {
	t   *testing.T
	URL string
}

// VaultReply has the fields of Vault's replies that the tests need.
type VaultReply struct {
	Auth struct {
		Token string `json:"client_token"`
	}
	Data struct {
		RoleID   string `json:"role_id"`
		SecretID string `json:"secret_id"`
	}
}

// StartVault starts it, with the policy "net" for the secrets under net/.
func StartVault(ctx context.Context, t *testing.T) Vault {
	address := fmt.Sprint("127.0.0.1:", testkit.FreePort(t))
	process, err := Start(ctx, t, Tool("servers", "vault"),
		"server", "-dev", "-dev-no-store-token", "-dev-root-token-id="+vaultRootToken, "-dev-listen-address="+address)
	testkit.Must(t, err)
	v := Vault{t: t, URL: "http://" + address}
	testkit.Must(t, Await(ctx, func() error {
		_, err := v.try(vaultRootToken, "secret/data/net/eos", `{"data": {"password": "from-two"}}`)
		return errors.Join(process.Exited(), err)
	}))
	v.Post("sys/mounts/old", `{"type": "kv", "options": {"version": "1"}}`)
	v.Post("old/net/eos", `{"password": "from-one"}`)
	v.Post("sys/policies/acl/net", `{"policy": "path \"secret/data/net/*\" {capabilities = [\"read\"]} path \"old/net/*\" {capabilities = [\"read\"]}"}`)
	return v
}

// try posts a body, or without one reads.
func (v Vault) try(token, path, body string) (reply VaultReply, err error) {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.URL+"/v1/"+path, strings.NewReader(body))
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

// Post is a request with the root token, which must succeed.
func (v Vault) Post(path, body string) VaultReply {
	v.t.Helper()
	reply, err := v.try(vaultRootToken, path, body)
	testkit.Must(v.t, err)
	return reply
}
