package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
)

func TestClusterLogins(t *testing.T) {
	t.Parallel()
	stories := newAtOnce(t, 4)
	defer stories.wait()
	stories.run("token", loginByToken)
	stories.run("creds_file", loginByCredsFile)
	stories.run("certificate", loginByCertificate)
	stories.run("permissions", missingPermissions)
}

// wantJobGoesThrough applies a state by way of an instance, which it returns.
func (s *clusterSite) wantJobGoesThrough(secrets ...string) instance {
	s.t.Helper()
	in := s.start("")
	applied := s.expect(0, "vlan 10", "apply", "-d", "sw1")
	s.wantCommits(1)
	s.expect(0, "nats", "call", "-d", "sw1", "config.get", "cluster")
	stored := s.expect(0, "not kept", "jobs", in.await(`jid=(\d+) function=config.get`))
	s.wantHidden(fmt.Sprint(applied, stored, in), secrets)
	return in
}

// wantRefused checks what a command and an instance say to a login.
func (s *clusterSite) wantRefused(login, why string, secrets ...string) {
	s.t.Helper()
	s.login = login
	s.write("goproxy.yml", s.settings(""))
	for _, words := range [][]string{{"apply", "-d", "sw1"}, {"run", "--log-level", "debug"}} {
		s.wantHidden(fmt.Sprint(s.expect(2, why, words...)), secrets)
	}
}

func (s *clusterSite) wantHidden(output string, secrets []string) {
	s.t.Helper()
	for _, secret := range append(secrets, clusterKey) {
		if strings.Contains(output, secret) {
			s.t.Errorf("%q shows in %s", secret, output)
		}
	}
}

func loginByToken(t *testing.T) {
	const right, wrong = "the-r1ght-one", "the-wr0ng-one"
	options := &server.Options{Authorization: right}
	s := newClusterSiteWith(t, 1, "token: "+right, options)
	in := s.wantJobGoesThrough(right)
	s.wantRefused("token: "+wrong, "cluster:nats: .*Authorization Violation", wrong)
	s.wantRefused("replicas: 1", "cluster:nats: .*Authorization Violation")

	options = options.Clone()
	options.Authorization = "its-successor"
	must(t, s.nats.ReloadOptions(options))
	in.await("(?i)WARN .*NATS.*authorization violation")
	s.wantHidden(in.String(), []string{right})
}

// keyPair returns a new key of NATS's, and its public half.
func keyPair(t *testing.T, create func() (nkeys.KeyPair, error)) (nkeys.KeyPair, string) {
	t.Helper()
	pair, err := create()
	must(t, err)
	public, err := pair.PublicKey()
	must(t, err)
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
		must(t, err)
		must(t, resolver.Store(id, token))
		return account, id
	}
	_, systemID := newAccount(jwt.JetStreamLimits{})
	account, _ := newAccount(jwt.JetStreamLimits{DiskStorage: -1, Streams: -1})
	stranger, _ := keyPair(t, nkeys.CreateAccount)

	user, userID := keyPair(t, nkeys.CreateUser)
	seed, err := user.Seed()
	must(t, err)
	files := site{t: t, dir: t.TempDir()}
	login := func(name, text string) string {
		files.write(name, text)
		return "creds_file: " + filepath.Join(files.dir, name)
	}
	creds := func(issuer nkeys.KeyPair, expires int64) string {
		claims := jwt.NewUserClaims(userID)
		claims.Pub.Allow, claims.Sub.Allow, claims.Expires = documentedPermissions().Publish.Allow, documentedPermissions().Subscribe.Allow, expires
		token, err := claims.Encode(issuer)
		must(t, err)
		text, err := jwt.FormatUserConfig(token, seed)
		must(t, err)
		return string(text)
	}

	good := creds(account, 0)
	s := newClusterSiteWith(t, 1, login("good", good), &server.Options{TrustedKeys: []string{operatorID}, AccountResolver: resolver, SystemAccount: systemID})
	s.wantJobGoesThrough(string(seed))
	s.write("beside.creds", good)
	s.login = "creds_file: beside.creds"
	s.write("goproxy.yml", s.settings(""))
	s.expect(0, "sw1 +up", "status")

	s.wantRefused(login("strange", creds(stranger, 0)), "cluster:nats: .*Authorization Violation", string(seed))
	s.wantRefused(login("expired", creds(account, 1)), "cluster:nats: .*Authorization Violation", string(seed))
	s.wantRefused("creds_file: absent", "cluster:creds_file: .*absent: no such file")
	s.wantRefused(login("seed", string(seed)), "cluster:creds_file: .*no user JWT", string(seed))
	withoutSeed, _, _ := strings.Cut(good, "*****")
	s.wantRefused(login("cut", withoutSeed), "cluster:creds_file: .*seed")
}

// newCertificate writes NAME.crt and NAME.key, for either end of a connection on loopback.
func newCertificate(files site, name string) tls.Certificate {
	files.t.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	must(files.t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = name
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(files.t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(files.t, err)
	certPEM, keyPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	files.write(name+".crt", string(certPEM))
	files.write(name+".key", string(keyPEM))
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	must(files.t, err)
	return pair
}

func loginByCertificate(t *testing.T) {
	files, clients := site{t: t, dir: t.TempDir()}, x509.NewCertPool()
	clients.AddCert(newCertificate(files, "client").Leaf)
	newCertificate(files, "stranger")
	login := func(ca, certificate, key string) string {
		return fmt.Sprintf("ca_file: %s/%s.crt, cert_file: %[1]s/%[3]s.crt, key_file: %[1]s/%[4]s.key", files.dir, ca, certificate, key)
	}
	s := newClusterSiteWith(t, 1, login("nats", "client", "client"), &server.Options{TLSVerify: true, TLSTimeout: 60, TLSConfig: &tls.Config{
		Certificates: []tls.Certificate{newCertificate(files, "nats")}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert,
	}})
	s.wantJobGoesThrough("PRIVATE KEY")
	s.wantRefused(login("stranger", "client", "client"), "cluster:nats: .*unknown authority")
	s.wantRefused(login("nats", "stranger", "stranger"), "cluster:nats: .*certificate")
	s.wantRefused(login("nats", "client", "stranger"), "cluster:nats: .*private key does not match", "PRIVATE KEY")
	s.wantRefused(login("absent", "client", "client"), "cluster:nats: .*absent.crt: no such file")
}

func missingPermissions(t *testing.T) {
	without := func(subject string) *clusterSite {
		permissions := documentedPermissions()
		for _, p := range []*server.SubjectPermission{permissions.Publish, permissions.Subscribe} {
			p.Allow = slices.DeleteFunc(p.Allow, func(allowed string) bool { return allowed == subject })
		}
		return newClusterSiteWith(t, 1, passwordLogin, passwordServer(permissions))
	}
	without("$JS.API.STREAM.*.KV_goproxy-members").wantRefused(passwordLogin, "Permissions Violation for Publish to .*KV_goproxy-members", natsPassword)
	in := without("$KV.goproxy-tasks.>").start("")
	in.await("WARN .*Permissions Violation for Subscription to .*goproxy-tasks")
}
