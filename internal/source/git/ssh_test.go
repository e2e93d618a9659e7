package git

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"goproxy/internal/source/git/gittest"
	"goproxy/internal/testkit"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newKey() (ed25519.PrivateKey, ssh.Signer) {
	_, key, _ := ed25519.GenerateKey(nil)
	return key, must(ssh.NewSignerFromKey(key))
}

func listen(t *testing.T) net.Listener {
	listener := must((&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	return listener
}

// serveSSH serves a repository as /it's.git.
func serveSSH(listener net.Listener, config *ssh.ServerConfig, repo *gittest.Repo) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		if _, channels, _, err := ssh.NewServerConn(conn, config); err == nil {
			channel, requests, _ := (<-channels).Accept()
			request := <-requests
			if _ = request.Reply(true, nil); string(request.Payload[4:]) == `git-upload-pack '/it'\''s.git'` {
				_ = repo.UploadPack(channel)
			} else {
				_, _ = channel.Stderr().Write([]byte("no such repository\n"))
			}
			channel.Close()
		}
	}
}

func TestSSH(t *testing.T) {
	repo, listener, dir := withOneFile(t), listen(t), t.TempDir()
	private, user := newKey()
	_, host := newKey()
	config := &ssh.ServerConfig{PublicKeyCallback: func(c ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if c.User() != "git" || !bytes.Equal(key.Marshal(), user.PublicKey().Marshal()) {
			return nil, errors.New("no")
		}
		return nil, nil
	}}
	config.AddHostKey(host)
	config.AddHostKey(must(ssh.NewSignerFromKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))) // which Go would prefer
	go serveSSH(listener, config, repo)
	address := listener.Addr().String()
	url := "ssh://git@" + address + "/it's.git"
	fetch := func(url, settings string) error {
		return mustOpen(t, dir, url, "gitfs_remotes: [\"URL\"]\n"+settings).fetch()
	}
	write := func(name, text string) { testkit.WriteFile(t, filepath.Join(dir, name), text) }

	wantError(t, fetch(url, ""), "name one in privkey")
	write("locked", string(pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("hush"))))))
	wantError(t, fetch(url, "gitfs_privkey: locked"), "it needs a passphrase")
	write(".ssh/id_ed25519", string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(private, "")))))
	unknown := fetch(url, "")
	wantError(t, unknown, "its host key is not known")
	wantError(t, fetch(url, "gitfs_known_hosts: hosts"), "known_hosts: open ")
	write(".ssh/known_hosts", knownhosts.Line([]string{address}, user.PublicKey()))
	wantError(t, fetch(url, ""), "its host key has changed")
	if repo.Fetches() > 0 {
		t.Error("an unverified host has been asked")
	}

	write("hosts", unknown.Error()[strings.LastIndex(unknown.Error(), ": ")+2:]) // the cure
	testkit.Must(t, fetch(url, "gitfs_known_hosts: hosts\ngitfs_privkey: locked\ngitfs_passphrase: hush"))
	write(".ssh/known_hosts", knownhosts.Line([]string{address}, host.PublicKey()))
	repo.Commit("master", gittest.Files{"f": "new"})
	testkit.Must(t, fetch(url, ""))
	wantText(t, mustOpen(t, dir, url, `gitfs_remotes: ["URL"]`).files(), "base", "f", "new")
	wantError(t, fetch(url+"x", ""), "no such repository")
	wantError(t, fetch(strings.Replace(url, "git@", "other@", 1), ""), "unable to authenticate")
	wantError(t, fetch("ssh://git@"+listen(t).Addr().String()+"/silent", "gitfs_timeout: 1"), "its timeout of 1s")
}

func TestSSHAddresses(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"git@host:team/a.git": "host:22 team/a.git", "git@host:/srv/a": "host:22 /srv/a", "git@[::1]:a": "[::1]:22 a", "git@host:2024/a": "host:22 2024/a",
		"git+ssh://git@host/a": "host:22 /a", "ssh://git@host:2222/~/a": "host:2222 ~/a",
	} {
		if a, user, err := parseAddress(text); err != nil || a.scheme != "ssh" || user.Username() != "git" || a.host+" "+a.path != want {
			t.Errorf("%s gives %+v, %v", text, a, err)
		}
	}
}
