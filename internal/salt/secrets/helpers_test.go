package secrets

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/salttest"
	"goproxy/value"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// site is a configuration folder, as one job sees it.
type site struct {
	t         *testing.T
	config    *config.Config
	store     *Store
	pillar    *value.Dict
	concealed []string
}

func load(t *testing.T, files salttest.Files, env map[string]string) (*site, error) {
	t.Helper()
	dir := salttest.Chdir(t, files)
	getenv := func(name string) string {
		if name == "HOME" {
			return dir
		}
		return env[name]
	}
	store := NewStore(getenv)
	cfg, err := config.Load(dir, getenv, store.Resolver(t.Context()))
	if err == nil {
		store.SetConfig(cfg)
		err = store.LoginErr()
	}
	return &site{t: t, config: cfg, store: store, pillar: &value.Dict{}}, err
}

func (s *site) access() Access {
	return s.store.Access(s.pillar, func(secret string) { s.concealed = append(s.concealed, secret) })
}

// want checks the repr of a URI's value.
func (s *site) want(uri, repr string) {
	s.t.Helper()
	if got, err := s.access().Get(s.t.Context(), uri); err != nil || value.Repr(got) != repr {
		s.t.Errorf("%s = %s, %v; want %s", uri, value.Repr(got), err, repr)
	}
}

func (s *site) wantFailure(uri, cause string) {
	s.t.Helper()
	got, err := s.access().Get(s.t.Context(), uri)
	if wantError(s.t, err, uri+": ", cause); got != nil {
		s.t.Errorf("%s failed, but gave %v", uri, got)
	}
}

// wantError also checks that no secret, each of which has "hush" in it, is in the message.
func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if message := fmt.Sprint(err); !strings.Contains(message, part) || strings.Contains(message, "hush") {
			t.Errorf("got the error %q; want one with %q, and no secret", message, part)
		}
	}
}

type testKey struct{ *openpgp.Entity }

func newKey() testKey {
	return testKey{must(openpgp.NewEntity("test", "", "test@example.com", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA}))}
}

func (k testKey) id() string { return k.Subkeys[0].PublicKey.KeyIdString() }

func (k testKey) binary() string {
	var out bytes.Buffer
	check(k.SerializePrivateWithoutSigning(&out, nil))
	return out.String()
}

func (k testKey) armoured() string { return armoured(openpgp.PrivateKeyType, k.binary()) }

func (k testKey) encrypt(plain string) string {
	var out bytes.Buffer
	writeAll(must(openpgp.Encrypt(&out, []*openpgp.Entity{k.Entity}, nil, nil, nil)), plain)
	return armoured("PGP MESSAGE", out.String())
}

func armoured(kind, content string) string {
	var out bytes.Buffer
	writeAll(must(armor.Encode(&out, kind, map[string]string{"Version": "a test"})), content)
	return out.String()
}

func writeAll(w io.WriteCloser, content string) {
	must(io.WriteString(w, content))
	check(w.Close())
}

func indented(block string) string { return "  " + strings.ReplaceAll(block, "\n", "\n  ") + "\n" }
