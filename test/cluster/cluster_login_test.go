package cluster

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"goproxy/test/internal/rig"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"goproxy/internal/testkit"
)

func TestClusterLogins(t *testing.T) {
	t.Parallel()
	stories := rig.NewAtOnce(t, 4)
	defer stories.Wait()
	stories.Run("token", loginByToken)
	stories.Run("creds_file", loginByCredsFile)
	stories.Run("certificate", loginByCertificate)
	stories.Run("permissions", missingPermissions)
}

// wantJobGoesThrough applies a state by way of an instance, which it returns.
func wantJobGoesThrough(s *rig.ClusterSite, secrets ...string) rig.Instance {
	s.T.Helper()
	in := s.Start("")
	applied := s.Expect(0, "vlan 10", "apply", "-d", "sw1")
	wantCommits(s, 1)
	s.Expect(0, "nats", "call", "-d", "sw1", "config.get", "cluster")
	stored := s.Expect(0, "not kept", "jobs", in.Await(`jid=(\d+) function=config.get`))
	wantHidden(s, fmt.Sprint(applied, stored, in), secrets)
	return in
}

// wantRefused checks what a command and an instance say to a login.
func wantRefused(s *rig.ClusterSite, login, why string, secrets ...string) {
	s.T.Helper()
	s.NATSLogin = login
	s.Write("goproxy.yml", s.Settings(""))
	for _, words := range [][]string{{"apply", "-d", "sw1"}, {"run", "--log-level", "debug"}} {
		wantHidden(s, fmt.Sprint(s.Expect(2, why, words...)), secrets)
	}
}

func wantHidden(s *rig.ClusterSite, output string, secrets []string) {
	s.T.Helper()
	for _, secret := range append(secrets, rig.ClusterKey) {
		if strings.Contains(output, secret) {
			s.T.Errorf("%q shows in %s", secret, output)
		}
	}
}

func loginByToken(t *testing.T) {
	const right, wrong = "the-r1ght-one", "the-wr0ng-one"
	options := &server.Options{Authorization: right}
	s := rig.NewClusterSiteWith(t, 1, "token: "+right, options)
	in := wantJobGoesThrough(s, right)
	wantRefused(s, "token: "+wrong, "cluster:nats: .*Authorization Violation", wrong)
	wantRefused(s, "replicas: 1", "cluster:nats: .*Authorization Violation")

	options = options.Clone()
	options.Authorization = "its-successor"
	testkit.Must(t, s.NATS.ReloadOptions(options))
	in.Await("(?i)WARN .*NATS.*authorization violation")
	wantHidden(s, in.String(), []string{right})
}

// keyPair returns a new key of NATS's, and its public half.
func keyPair(t *testing.T, create func() (nkeys.KeyPair, error)) (nkeys.KeyPair, string) {
	t.Helper()
	pair, err := create()
	testkit.Must(t, err)
	public, err := pair.PublicKey()
	testkit.Must(t, err)
	return pair, public
}

func loginByCredsFile(t *testing.T) {
	operator, operatorID := keyPair(t, nkeys.CreateOperator)
	resolver := &server.MemAccResolver{}
	newAccount := func(limits jwt.JetStreamLimits) (nkeys.KeyPair, string) {
		account, id := keyPair(t, nkeys.CreateAccount)
		claims := jwt.NewAccountClaims(id)
		claims.Limits.JetStreamLimits = limits
		token, err := claims.Encode(operator)
		testkit.Must(t, err)
		testkit.Must(t, resolver.Store(id, token))
		return account, id
	}
	_, systemID := newAccount(jwt.JetStreamLimits{})
	account, _ := newAccount(jwt.JetStreamLimits{DiskStorage: -1, Streams: -1})
	stranger, _ := keyPair(t, nkeys.CreateAccount)

	user, userID := keyPair(t, nkeys.CreateUser)
	seed, err := user.Seed()
	testkit.Must(t, err)
	files := rig.Site{T: t, Dir: t.TempDir()}
	login := func(name, text string) string {
		files.Write(name, text)
		return "creds_file: " + filepath.Join(files.Dir, name)
	}
	creds := func(issuer nkeys.KeyPair, expires int64) string {
		claims := jwt.NewUserClaims(userID)
		claims.Pub.Allow, claims.Sub.Allow, claims.Expires = rig.DocumentedPermissions().Publish.Allow, rig.DocumentedPermissions().Subscribe.Allow, expires
		token, err := claims.Encode(issuer)
		testkit.Must(t, err)
		text, err := jwt.FormatUserConfig(token, seed)
		testkit.Must(t, err)
		return string(text)
	}

	good := creds(account, 0)
	s := rig.NewClusterSiteWith(t, 1, login("good", good), &server.Options{TrustedKeys: []string{operatorID}, AccountResolver: resolver, SystemAccount: systemID})
	wantJobGoesThrough(s, string(seed))
	s.Write("beside.creds", good)
	s.NATSLogin = "creds_file: beside.creds"
	s.Write("goproxy.yml", s.Settings(""))
	s.Expect(0, "sw1 +up", "status")

	wantRefused(s, login("strange", creds(stranger, 0)), "cluster:nats: .*Authorization Violation", string(seed))
	wantRefused(s, login("expired", creds(account, 1)), "cluster:nats: .*Authorization Violation", string(seed))
	wantRefused(s, "creds_file: absent", "cluster:creds_file: .*absent: no such file")
	wantRefused(s, login("seed", string(seed)), "cluster:creds_file: .*no user JWT", string(seed))
	withoutSeed, _, _ := strings.Cut(good, "*****")
	wantRefused(s, login("cut", withoutSeed), "cluster:creds_file: .*seed")
}

// newCertificate writes NAME.crt and NAME.key, for either end of a connection on loopback.
func newCertificate(files rig.Site, name string) tls.Certificate {
	files.T.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	testkit.Must(files.T, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = name
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	testkit.Must(files.T, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	testkit.Must(files.T, err)
	certPEM, keyPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	files.Write(name+".crt", string(certPEM))
	files.Write(name+".key", string(keyPEM))
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	testkit.Must(files.T, err)
	return pair
}

func loginByCertificate(t *testing.T) {
	files, clients := rig.Site{T: t, Dir: t.TempDir()}, x509.NewCertPool()
	clients.AddCert(newCertificate(files, "client").Leaf)
	newCertificate(files, "stranger")
	login := func(ca, certificate, key string) string {
		return fmt.Sprintf("ca_file: %s/%s.crt, cert_file: %[1]s/%[3]s.crt, key_file: %[1]s/%[4]s.key", files.Dir, ca, certificate, key)
	}
	s := rig.NewClusterSiteWith(t, 1, login("nats", "client", "client"), &server.Options{TLSVerify: true, TLSTimeout: 60, TLSConfig: &tls.Config{
		Certificates: []tls.Certificate{newCertificate(files, "nats")}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert,
	}})
	wantJobGoesThrough(s, "PRIVATE KEY")
	wantRefused(s, login("stranger", "client", "client"), "cluster:nats: .*unknown authority")
	wantRefused(s, login("nats", "stranger", "stranger"), "cluster:nats: .*certificate")
	wantRefused(s, login("nats", "client", "stranger"), "cluster:nats: .*private key does not match", "PRIVATE KEY")
	wantRefused(s, login("absent", "client", "client"), "cluster:nats: .*absent.crt: no such file")
}

func missingPermissions(t *testing.T) {
	without := func(subject string) *rig.ClusterSite {
		permissions := rig.DocumentedPermissions()
		for _, p := range []*server.SubjectPermission{permissions.Publish, permissions.Subscribe} {
			p.Allow = slices.DeleteFunc(p.Allow, func(allowed string) bool { return allowed == subject })
		}
		return rig.NewClusterSiteWith(t, 1, rig.PasswordLogin, rig.PasswordServer(permissions))
	}
	wantRefused(without("$JS.API.STREAM.*.KV_goproxy-members"), rig.PasswordLogin, "Permissions Violation for Publish to .*KV_goproxy-members", rig.NATSPassword)
	in := without("$KV.goproxy-tasks.>").Start("")
	in.Await("WARN .*Permissions Violation for Subscription to .*goproxy-tasks")
}

// wantNotInNATS checks that NATS's files hold none of some texts.
func wantNotInNATS(s *rig.ClusterSite, texts ...string) {
	s.T.Helper()
	var stored []byte
	testkit.Must(s.T, filepath.WalkDir(s.StoreDir, func(path string, _ fs.DirEntry, _ error) error {
		raw, _ := os.ReadFile(path) // folders have no text, and files come and go
		stored = append(stored, raw...)
		return nil
	}))
	if !bytes.Contains(stored, []byte("record.uncommitted")) {
		s.T.Error("NATS has no record of text that waits for a commit")
	}
	for _, text := range texts {
		if bytes.Contains(stored, []byte(text)) {
			s.T.Errorf("NATS has stored %q", text)
		}
	}
}
