package sshclient

import (
	"bytes"
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"goproxy/drivers"
	"goproxy/drivers/internal/hoptest"
	"goproxy/drivers/internal/options"
	"goproxy/internal/testkit"
	"goproxy/value"
)

func connect(t *testing.T, server *hoptest.Server, password string, probeEvery time.Duration, pairs ...any) (*ssh.Client, error) {
	opts := options.Of(drivers.Login{Options: value.NewDict(pairs...), StateDir: t.TempDir()})
	target := Read(opts, "x_", Account{Address: server.Address, User: hoptest.User, Password: password})
	if opts.Err() != nil {
		return nil, opts.Err()
	}
	target.keepAlive = cmp.Or(probeEvery, target.keepAlive)
	conn, err := net.Dial("tcp", server.Address)
	testkit.Must(t, err)
	return target.Connect(t.Context(), conn)
}

func login(t *testing.T, server *hoptest.Server, password string, pairs ...any) error {
	client, err := connect(t, server, password, 0, pairs...)
	if err == nil {
		client.Close()
	}
	return err
}

func ecdsaKey(t *testing.T) (*ecdsa.PrivateKey, ssh.Signer) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testkit.Must(t, err)
	signer, err := ssh.NewSignerFromKey(key)
	testkit.Must(t, err)
	return key, signer
}

func TestHostKeys(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	config, fingerprint := hoptest.SSHConfig(t)
	_, second := ecdsaKey(t)
	_, authority := hoptest.NewKey(t)
	certificate := &ssh.Certificate{Key: second.PublicKey(), CertType: ssh.HostCert, ValidPrincipals: []string{"127.0.0.1"}, ValidBefore: ssh.CertTimeInfinity}
	testkit.Must(t, certificate.SignCert(rand.Reader, authority))
	certified, err := ssh.NewCertSigner(certificate, second)
	testkit.Must(t, err)
	config.AddHostKey(second)
	config.AddHostKey(certified)
	server := hoptest.JumpHost(t, config, "")
	line := func(key ssh.Signer) string { return knownhosts.Line([]string{server.Address}, key.PublicKey()) + "\n" }
	try := func(pairs ...any) error { return login(t, server, hoptest.Password, pairs...) }

	hoptest.Expect(t, try(), home+"/.ssh/known_hosts", "x_fingerprint: first-use", "x_fingerprint: '"+fingerprint+"'")
	hoptest.Expect(t, try("known_hosts", hoptest.File(t, "")), "x_fingerprint: first-use")
	testkit.Must(t, try("x_fingerprint", fingerprint))
	testkit.Must(t, try("x_fingerprint", "first-use"))
	hoptest.Expect(t, try("x_fingerprint", ssh.FingerprintSHA256(authority.PublicKey())), fingerprint, "but optional_args:x_fingerprint")
	testkit.Must(t, try("known_hosts", hoptest.File(t, "# ours\n@cert-authority "+line(authority))))
	hoptest.Expect(t, try("known_hosts", hoptest.File(t, "\n"+line(authority))), "has changed", "file:2", fingerprint)
	hoptest.Expect(t, try("known_hosts", hoptest.File(t, line(second)+"@revoked "+line(second))), "revoked")

	testkit.Must(t, os.Mkdir(home+"/.ssh", 0o700))
	testkit.Must(t, os.WriteFile(home+"/.ssh/known_hosts", []byte(line(second)), 0o600))
	testkit.Must(t, try()) // though the file lacks the kind of key that we prefer
}

func TestPasswordIsSentOnce(t *testing.T) {
	for _, alsoPlain := range []bool{true, false} {
		config, fingerprint := hoptest.SSHConfig(t)
		var attempts atomic.Int64
		accept := config.PasswordCallback
		count := func(client ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			attempts.Add(1)
			return accept(client, password)
		}
		config.KeyboardInteractiveCallback = func(client ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, err := ask("", "", []string{"Password: "}, []bool{false})
			if err != nil {
				return nil, err
			}
			return count(client, []byte(answers[0]))
		}
		if config.PasswordCallback = nil; alsoPlain {
			config.PasswordCallback = count
		}
		server := hoptest.JumpHost(t, config, "")
		testkit.Must(t, login(t, server, hoptest.Password, "x_fingerprint", fingerprint))
		err := login(t, server, "hunter2", "x_fingerprint", fingerprint)
		hoptest.Expect(t, err, "'ops' with x_password")
		if !errors.Is(err, drivers.ErrLogin) || attempts.Load() != 2 {
			t.Errorf("two logins made %d attempts, and ended in %v", attempts.Load(), err)
		}
	}
}

func TestKeysAndAgent(t *testing.T) {
	key, signer := ecdsaKey(t)
	config, fingerprint := hoptest.SSHConfig(t)
	config.PublicKeyCallback = func(_ ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(offered.Marshal(), signer.PublicKey().Marshal()) {
			return nil, errors.New("unknown")
		}
		return nil, nil
	}
	server := hoptest.JumpHost(t, config, "")
	try := func(pairs ...any) error { return login(t, server, "", append(pairs, "x_fingerprint", fingerprint)...) }
	file := func(block *pem.Block, err error) string {
		testkit.Must(t, err)
		return hoptest.File(t, string(pem.EncodeToMemory(block)))
	}
	socket := filepath.Join(t.TempDir(), "agent")
	t.Setenv("SSH_AUTH_SOCK", socket)

	testkit.Must(t, try("x_key_file", file(ssh.MarshalPrivateKey(key, ""))))
	der, err := x509.MarshalECPrivateKey(key)
	testkit.Must(t, err)
	//nolint:staticcheck // OpenSSH's own format takes many seconds under the race detector
	locked := file(x509.EncryptPEMBlock(rand.Reader, "EC PRIVATE KEY", der, []byte("hunter2"), x509.PEMCipherAES128))
	testkit.Must(t, try("x_key_file", locked, "x_key_passphrase", "hunter2"))
	hoptest.Expect(t, try("x_key_file", locked), "set x_key_passphrase")
	hoptest.Expect(t, try("x_key_file", locked, "x_key_passphrase", "hunter22"), "cannot open")
	hoptest.Expect(t, try("x_key_file", hoptest.File(t, "ssh-ed25519 AAAA")), "must hold a private key")
	other, _ := hoptest.NewKey(t)
	hoptest.Expect(t, try("x_key_file", file(ssh.MarshalPrivateKey(other, ""))), "login was refused", "x_key_file")
	hoptest.Expect(t, try(), "no SSH agent")

	listener, err := net.Listen("unix", socket)
	testkit.Must(t, err)
	defer listener.Close()
	keyring := agent.NewKeyring()
	testkit.Must(t, keyring.Add(agent.AddedKey{PrivateKey: key}))
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_ = agent.ServeAgent(keyring, conn)
		}
	}()
	testkit.Must(t, try())
}

func TestOldAlgorithms(t *testing.T) {
	config, fingerprint := hoptest.SSHConfig(t)
	config.KeyExchanges, config.Ciphers = []string{ssh.InsecureKeyExchangeDH1SHA1}, []string{ssh.InsecureCipherAES128CBC}
	server := hoptest.JumpHost(t, config, "")
	hoptest.Expect(t, login(t, server, hoptest.Password, "x_fingerprint", fingerprint), "legacy_ssh: true")
	testkit.Must(t, login(t, server, hoptest.Password, "x_fingerprint", fingerprint, "legacy_ssh", true))
}

func TestSilentPeerIsDropped(t *testing.T) {
	config, fingerprint := hoptest.SSHConfig(t)
	server := hoptest.Serve(t, func(_ *hoptest.Server, conn net.Conn) {
		if session, _, _, err := ssh.NewServerConn(conn, config); err == nil {
			_ = session.Wait() // and answers no probe
		}
	})
	client, err := connect(t, server, hoptest.Password, time.Millisecond, "x_fingerprint", fingerprint)
	testkit.Must(t, err)
	if err := client.Wait(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("the connection ended with %v", err)
	}
}
