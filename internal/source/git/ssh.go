package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"goproxy/internal/fileio"
	"goproxy/value"
)

const maxKeySize = 1 << 20

// dialSSH starts a service on a server. It reads the keys each time, since they may have been replaced.
func dialSSH(ctx context.Context, a address, l login, program service) (_ session, err error) {
	config, err := l.sshConfig(a.host)
	if err != nil {
		return session{}, err
	}
	conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", a.host)
	if err != nil {
		return session{}, err
	}
	hangUp := func() { _ = conn.Close() }
	context.AfterFunc(ctx, hangUp) // which the caller ends in any case
	secured, channels, requests, err := ssh.NewClientConn(conn, a.host, config)
	if err != nil {
		return session{}, err
	}
	command, err := ssh.NewClient(secured, channels, requests).NewSession()
	if err != nil {
		return session{}, err
	}
	in, _ := command.StdinPipe() // these fail only once it has started
	out, _ := command.StdoutPipe()
	complaints, _ := command.StderrPipe()
	if err := command.Start(string(program) + " '" + strings.ReplaceAll(a.path, "'", `'\''`) + "'"); err != nil {
		return session{}, err
	}
	replies := bufio.NewReader(out)
	if _, err := replies.Peek(1); err != nil {
		const most = 300
		complaint, _ := io.ReadAll(io.LimitReader(complaints, most))
		return session{}, fmt.Errorf("the server has sent nothing but %q", strings.TrimSpace(string(complaint)))
	}
	ask := func(request []byte) (io.ReadCloser, error) {
		go func() { _, _ = in.Write(request) }() // the server answers while it reads, and a failure shows in that answer
		return io.NopCloser(replies), nil
	}
	return readSession(replies, ask, func() {
		_, _ = io.WriteString(in, "0000") // "nothing more", or the server logs an error
		hangUp()
	})
}

func (l login) sshConfig(host string) (*ssh.ClientConfig, error) {
	keys, err := l.signers()
	if err != nil {
		return nil, err
	}
	files := []string{l.knownHosts}
	if l.knownHosts == "" {
		files = existing(append(l.inHome("known_hosts"), "/etc/ssh/ssh_known_hosts"))
	}
	known, err := knownhosts.NewDB(files...)
	if err != nil {
		return nil, fmt.Errorf("known_hosts: %w", err)
	}
	check := func(name string, remote net.Addr, key ssh.PublicKey) error {
		switch err := known.HostKeyCallback()(name, remote, key); {
		case knownhosts.IsHostKeyChanged(err):
			return fmt.Errorf("its host key has changed to %s; if you know why, replace its line in %s", ssh.FingerprintSHA256(key), strings.Join(files, " or "))
		case knownhosts.IsHostUnknown(err):
			return fmt.Errorf("its host key is not known. If %s is its fingerprint, add this line to %s: %s", ssh.FingerprintSHA256(key),
				cmp.Or(l.knownHosts, "~/.ssh/known_hosts, or to a file that the option known_hosts names"), knownhosts.Line([]string{name}, key))
		default:
			return err
		}
	}
	return &ssh.ClientConfig{
		User: l.user, Auth: []ssh.AuthMethod{ssh.PublicKeys(keys...)}, HostKeyCallback: check, HostKeyAlgorithms: known.HostKeyAlgorithms(host),
	}, nil
}

// signers returns privkey, or else the keys that ssh would try.
func (l login) signers() (keys []ssh.Signer, fault error) {
	files := []string{l.privkey}
	if l.privkey == "" {
		files = existing(l.inHome("id_ed25519", "id_ecdsa", "id_rsa"))
	}
	for _, file := range files {
		if key, err := readKey(file, l.passphrase); err != nil {
			fault = fmt.Errorf("the private key %s: %w", file, err)
		} else {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, cmp.Or(fault, errors.New("there is no key to log in with; name one in privkey"))
	}
	return keys, nil
}

func readKey(file, passphrase string) (ssh.Signer, error) {
	text, err := fileio.ReadText(file, maxKeySize)
	if err != nil {
		return nil, err
	}
	key, err := ssh.ParsePrivateKey([]byte(text))
	if _, isLocked := errors.AsType[*ssh.PassphraseMissingError](err); !isLocked {
		return key, err
	}
	if passphrase == "" {
		return nil, errors.New("it needs a passphrase")
	}
	return ssh.ParsePrivateKeyWithPassphrase([]byte(text), []byte(strings.TrimRight(passphrase, "\r\n")))
}

func (l login) inHome(names ...string) []string {
	if l.home == "" {
		return nil
	}
	return value.Map(names, func(name string) string { return filepath.Join(l.home, ".ssh", name) })
}

func existing(files []string) []string {
	return slices.DeleteFunc(files, func(file string) bool {
		_, err := os.Stat(file)
		return err != nil
	})
}
