package secrets

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"goproxy/internal/fileio"
	"goproxy/internal/webclient"
	"goproxy/value"
)

const (
	vaultConnections = 8
	vaultIdleTime    = 90 * time.Second
	maxVaultMessage  = 300 // characters of Vault's own reason in an error
)

// vaultSettings is how to reach Vault and log in.
type vaultSettings struct {
	url, namespace, caFile string
	insecure               bool

	token            string
	roleID, secretID string // for AppRole
}

// vaultSettings reads `vault:`. Only the configuration and the environment have
// a say, so that no pillar can send the token elsewhere.
func (a Access) vaultSettings(ctx context.Context) (vaultSettings, error) {
	setting, err := a.setting(ctx, "vault")
	if err != nil {
		return vaultSettings{}, err
	}
	given, _ := setting.(*value.Dict)
	auth, getenv := child(given, "auth"), a.store.getenv
	// These say whose secrets are read. A token only says who reads them.
	for _, v := range []struct{ key, name string }{{"url", "VAULT_ADDR"}, {"namespace", "VAULT_NAMESPACE"}} {
		if err := a.store.checkVariable(v.name); err != nil && value.Text(given.Get(v.key)) == "" {
			return vaultSettings{}, err
		}
	}
	s := vaultSettings{
		url:       strings.TrimRight(cmp.Or(value.Text(given.Get("url")), getenv("VAULT_ADDR")), "/"),
		namespace: cmp.Or(value.Text(given.Get("namespace")), getenv("VAULT_NAMESPACE")),
		caFile:    getenv("VAULT_CACERT"),
		insecure:  value.Equal(given.Get("verify"), false),
	}
	if file, _ := given.Get("verify").(string); file != "" {
		s.caFile = a.store.path(file)
	}
	if address, err := url.Parse(s.url); err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return s, errors.New("vault:url or $VAULT_ADDR must be Vault's address, such as https://vault.example.com:8200")
	}
	switch method := value.Text(auth.Get("method")); method {
	case "token", "":
		if s.token = strings.TrimSpace(cmp.Or(value.Text(auth.Get("token")), getenv("VAULT_TOKEN"))); s.token == "" {
			return s, errors.New("there is no token for Vault: set vault:auth:token or $VAULT_TOKEN")
		}
	case "approle":
		if s.roleID, s.secretID = value.Text(auth.Get("role_id")), value.Text(auth.Get("secret_id")); s.roleID == "" {
			return s, errors.New("vault:auth:role_id is missing")
		}
	default:
		return s, fmt.Errorf("vault:auth:method must be token or approle, not %q", method)
	}
	return s, nil
}

// vault is a connection to Vault, and a login. It is safe for concurrent use.
type vault struct {
	vaultSettings
	client *http.Client
	mounts sync.Map // by their paths

	issued atomic.Value          // the latest token that AppRole gave
	logins cache[string, string] // each such token, by the one that it replaced
}

func newVault(s vaultSettings) (_ *vault, err error) {
	security := &tls.Config{InsecureSkipVerify: s.insecure}
	if s.caFile != "" && !s.insecure {
		if security.RootCAs, err = webclient.ReadAuthorities(s.caFile); err != nil {
			return nil, fmt.Errorf("the certificates for Vault: %w", err)
		}
	}
	v := &vault{vaultSettings: s, client: webclient.New(webclient.Options{
		TLS: security, Proxy: http.ProxyFromEnvironment, Redirect: followStandby, Timeout: Timeout, KeepAlive: vaultIdleTime, Connections: vaultConnections,
	})}
	v.logins.limit = maxKeptLogins
	return v, nil
}

// followStandby follows only the one redirect by which a standby names the active server.
func followStandby(next *http.Request, via []*http.Request) error {
	if len(via) > 1 || next.Response.StatusCode != http.StatusTemporaryRedirect || next.URL.Scheme != via[0].URL.Scheme {
		return http.ErrUseLastResponse
	}
	return nil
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
	token, err := v.logins.get(ctx, token, func() (string, error) { return v.login(ctx) })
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
	reply, err := v.send(ctx, http.MethodPost, "auth/approle/login", "", body)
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

func (v *vault) send(ctx context.Context, method, path, token, body string) (*value.Dict, error) {
	address := v.url + (&url.URL{Path: "/v1/" + path}).EscapedPath()
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	for name, header := range map[string]string{"X-Vault-Token": token, "X-Vault-Namespace": v.namespace, "X-Vault-Request": "true"} {
		if header != "" {
			request.Header.Set(name, header)
		}
	}
	response, err := v.client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("asking Vault: %w", err)
	}
	defer response.Body.Close()
	raw, err := fileio.ReadAll(response.Body, MaxSize)
	if err != nil {
		return nil, fmt.Errorf("reading Vault's reply: %w", err)
	}
	parsed, _ := value.ParseJSON(string(raw))
	reply, isJSON := parsed.(*value.Dict)
	if response.StatusCode != http.StatusOK {
		return nil, &statusError{status: response.StatusCode, reason: v.reason(reply, token)}
	}
	if !isJSON {
		return nil, errors.New("the reply from Vault is not a JSON object")
	}
	return reply, nil
}

// reason returns the errors in a reply, without the credentials that Vault may echo.
func (v *vault) reason(reply *value.Dict, token string) string {
	reasons, _ := value.Items(reply.Get("errors"))
	reason := strings.Join(strings.Fields(strings.Join(value.Strs(reasons), " ")), " ")
	for _, credential := range []string{token, v.secretID, v.roleID} {
		if credential != "" {
			reason = strings.ReplaceAll(reason, credential, "...")
		}
	}
	return reason
}

// statusError is a refusal by Vault.
type statusError struct {
	status int
	reason string
}

func (e *statusError) Error() string {
	message := fmt.Sprintf("Vault answered %d %s", e.status, http.StatusText(e.status))
	if e.reason != "" {
		message += fmt.Sprintf(": %.*q", maxVaultMessage, e.reason)
	}
	return message
}

func hasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*statusError](err)
	return ok && refusal.status == status
}
