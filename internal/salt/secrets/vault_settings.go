package secrets

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"goproxy/internal/webclient"
	"goproxy/value"
)

// vaultSettings is how to reach Vault and log in.
type vaultSettings struct {
	url, namespace string
	caFile, caText string
	insecure       bool

	token                          string
	roleID, secretID, approleMount string // for AppRole
}

// vaultKeys returns the keys that goproxy reads in `vault:`, or in one of its sections.
func vaultKeys(section string) []string {
	switch section {
	case "server":
		return []string{"url", "namespace", "verify"}
	case "auth":
		return []string{"method", "token", "role_id", "secret_id", "approle_mount"}
	}
	return append(vaultKeys("server"), "server", "auth", "driver") // a profile may be named vault too
}

// IgnoredVaultKeys returns the path of each key under `vault:` that has no effect.
func (s *Store) IgnoredVaultKeys() (paths [][]any) {
	given := child(s.settings, "vault")
	for key := range given.All() {
		section := value.Str(key)
		if !slices.Contains(vaultKeys(""), section) {
			paths = append(paths, []any{"vault", key})
			continue
		}
		for key := range child(given, section).All() {
			if !slices.Contains(vaultKeys(section), value.Str(key)) || section == "server" && given.Get(key) != nil {
				paths = append(paths, []any{"vault", section, key})
			}
		}
	}
	return paths
}

// vaultSettings reads `vault:`. Only the configuration and the environment have
// a say, so that no pillar can send the token elsewhere.
func (a Access) vaultSettings(ctx context.Context) (vaultSettings, error) {
	setting, err := a.setting(ctx, "vault")
	if err != nil {
		return vaultSettings{}, err
	}
	given, _ := setting.(*value.Dict)
	// As in Salt's extension, the older spelling without "server" wins.
	server := func(key string) any {
		if v := given.Get(key); v != nil {
			return v
		}
		return child(given, "server").Get(key)
	}
	getenv := a.store.getenv
	// These say whose secrets are read. A token only says who reads them.
	for _, v := range []struct{ key, name string }{{"url", "VAULT_ADDR"}, {"namespace", "VAULT_NAMESPACE"}} {
		if err := a.store.checkVariable(v.name); err != nil && value.Text(server(v.key)) == "" {
			return vaultSettings{}, err
		}
	}
	s := vaultSettings{
		url:       strings.TrimRight(cmp.Or(value.Text(server("url")), getenv("VAULT_ADDR")), "/"),
		namespace: cmp.Or(value.Text(server("namespace")), getenv("VAULT_NAMESPACE")),
		insecure:  value.Equal(server("verify"), false),
	}
	switch verify, _ := server("verify").(string); {
	case strings.Contains(verify, "-----BEGIN CERTIFICATE"):
		s.caText = verify
	case verify == "" || verify == "default":
		s.caFile = getenv("VAULT_CACERT")
	default:
		s.caFile = a.store.path(verify)
	}
	if address, err := url.Parse(s.url); err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return s, errors.New("vault:server:url or $VAULT_ADDR must be Vault's address, such as https://vault.example.com:8200")
	}
	err = s.readAuth(child(given, "auth"), getenv)
	return s, err
}

func (s *vaultSettings) readAuth(auth *value.Dict, getenv func(string) string) error {
	switch method := value.Text(auth.Get("method")); method {
	case "token", "":
		if s.token = strings.TrimSpace(cmp.Or(value.Text(auth.Get("token")), getenv("VAULT_TOKEN"))); s.token == "" {
			return errors.New("there is no token for Vault: set vault:auth:token or $VAULT_TOKEN")
		}
	case "approle":
		s.approleMount = cmp.Or(strings.Trim(value.Text(auth.Get("approle_mount")), "/"), "approle")
		if s.roleID, s.secretID = value.Text(auth.Get("role_id")), value.Text(auth.Get("secret_id")); s.roleID == "" {
			return errors.New("vault:auth:role_id is missing")
		}
	default:
		return fmt.Errorf("vault:auth:method must be token or approle, not %q", method)
	}
	return nil
}

func (s *vaultSettings) tlsConfig() (_ *tls.Config, err error) {
	security := &tls.Config{InsecureSkipVerify: s.insecure}
	switch {
	case s.insecure:
	case s.caText != "":
		if security.RootCAs = x509.NewCertPool(); !security.RootCAs.AppendCertsFromPEM([]byte(s.caText)) {
			return nil, errors.New("the certificate in vault:server:verify is damaged")
		}
	case s.caFile != "":
		if security.RootCAs, err = webclient.ReadAuthorities(s.caFile); err != nil {
			return nil, fmt.Errorf("the certificates for Vault: %w", err)
		}
	}
	return security, nil
}
