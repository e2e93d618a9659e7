//go:build interop

package servers

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

const (
	bastionUser    = "jump-test"
	throughBastion = `transport: ssh, port: {{ lab.ports[grains.id] }}, fingerprint: {{ lab.fingerprint | json }}, ssh_config_file: ssh_config`
)

// A bastion is OpenSSH's sshd. It and its clients know each other only by certificates.
type bastion struct {
	*harness.Process
	fabric *fabric
	dir    string
}

// startBastion puts one before all switches of a fabric, by an ssh_config_file. The directives are for sshd.
func startBastion(t *testing.T, f *fabric, directives ...string) *bastion {
	t.Helper()
	dir, err := os.MkdirTemp("", "sshd") // Another user cannot enter t.TempDir.
	testkit.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	b, port := &bastion{fabric: f, dir: dir}, testkit.FreePort(t)
	for _, name := range []string{"ca", "host", "user"} {
		b.tool(installed(t, "servers", "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", name)
	}
	b.certify("host", "-h", "-n", "127.0.0.1")
	b.certify("user", "-n", bastionUser)
	b.trust("ca")
	testkit.WriteFile(t, dir+"/sshd_config", fmt.Sprintf(`ListenAddress 127.0.0.1:%d
HostKey %[2]s/host
HostCertificate %[2]s/host-cert.pub
TrustedUserCAKeys %[2]s/ca.pub
AuthorizedKeysFile none
AuthenticationMethods publickey
AllowTcpForwarding local
PermitOpen 127.0.0.1:*
MaxSessions 0
PidFile none
LogLevel DEBUG1
%[3]s
`, port, dir, strings.Join(directives, "\n")))
	f.write("ssh_config", fmt.Sprintf(`Host 127.0.0.1
  ProxyJump bastion
Host bastion
  HostName 127.0.0.1
  Port %d
  User %s
  IdentityFile %[3]s/user
  IdentityAgent none
  UserKnownHostsFile %[3]s/known_hosts
  GlobalKnownHostsFile none
`, port, bastionUser, dir))
	f.logInWith(throughBastion)

	b.Process = f.serve(port, harness.SSHD(f.ctx, t, dir, bastionUser, "/bin/false")...)
	return b
}

func (b *bastion) tool(program string, args ...string) {
	b.fabric.t.Helper()
	cmd := harness.Command(b.fabric.ctx, program, args...)
	cmd.Dir = b.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		b.fabric.t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
}

func (b *bastion) certify(key string, flags ...string) {
	b.tool(installed(b.fabric.t, "servers", "ssh-keygen"), slices.Concat([]string{"-q", "-s", "ca", "-I", key}, flags, []string{key + ".pub"})...)
}

// trust makes a key the only authority for hosts.
func (b *bastion) trust(key string) {
	testkit.WriteFile(b.fabric.t, b.dir+"/known_hosts", "@cert-authority * "+testkit.ReadFile(b.fabric.t, b.dir+"/"+key+".pub"))
}

func (b *bastion) logins() int { return strings.Count(b.Log(), "Accepted publickey for "+bastionUser) }

func (b *bastion) tunnels() int { return strings.Count(b.Log(), "server_request_direct_tcpip:") }

func TestOpenSSHCarriesAChange(t *testing.T) {
	t.Parallel()
	f := startFabric(t, 1, "ssh")
	b := startBastion(t, f)
	if out := f.run("check"); strings.Contains(out, "ssh_config_file") {
		t.Errorf("check objects to the file:\n%s", out)
	}
	f.run("apply", "--device", "sw1")
	if sw := f.Switch("sw1"); sw.Commits() != 1 || !strings.Contains(sw.Startup(), "ntp server") {
		t.Errorf("%d commits have saved:\n%s", sw.Commits(), sw.Startup())
	}
	if b.logins() == 0 || b.tunnels() != f.Switch("sw1").Logins() {
		t.Errorf("%d logins on the switch came through %d tunnels:\n%s", f.Switch("sw1").Logins(), b.tunnels(), b.Log())
	}
}

func TestOpenSSHCertificatesAreChecked(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*bastion){
		"-cert.pub has expired":  func(b *bastion) { b.certify("user", "-n", bastionUser, "-V", "-2d:-1d") },
		"login was refused":      func(b *bastion) { b.certify("user", "-n", "someone-else") },
		"its host key is not in": func(b *bastion) { b.trust("user") },
		"valid principals":       func(b *bastion) { b.certify("host", "-h", "-n", "another.test") }, // sshd reads it for each client
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			f := startFabric(t, 1, "ssh")
			b := startBastion(t, f)
			f.run("call", "--device", "sw1", "net.cli", "show clock")
			spoil(b)
			f.fails(want, "apply", "--device", "sw1")
			if b.logins() != 1 || f.Switch("sw1").Logins() != 1 {
				t.Errorf("%d logins on the jump host and %d on the switch, want only the first", b.logins(), f.Switch("sw1").Logins())
			}
		})
	}
}

func TestOpenSSHEncryptedPKCS8Key(t *testing.T) {
	t.Parallel()
	f := startFabric(t, 1, "ssh")
	b := startBastion(t, f)
	b.tool(installed(t, "servers", "ssh-keygen"), "-q", "-t", "ecdsa", "-m", "PKCS8", "-N", "hunter2", "-f", "locked")
	b.certify("locked", "-n", bastionUser)
	if key := testkit.ReadFile(t, b.dir+"/locked"); !strings.Contains(key, "BEGIN ENCRYPTED PRIVATE KEY") {
		t.Fatalf("ssh-keygen wrote another format:\n%s", key)
	}
	withKey := fmt.Sprintf("%s, jump_key_file: %q, jump_key_passphrase: ", throughBastion, b.dir+"/locked")
	f.logInWith(withKey + "hunter3")
	f.fails("cannot open optional_args:jump_key_file", loadOnSw1("vlan 7")...)
	f.logInWith(withKey + "hunter2")
	f.run(loadOnSw1("vlan 7")...)
	wantVLAN(t, f.Switch("sw1"), 7, true)
}

func TestOpenSSHOldCiphers(t *testing.T) {
	t.Parallel()
	t.Run("aes128-cbc", func(t *testing.T) {
		t.Parallel()
		f := startFabric(t, 1, "ssh")
		startBastion(t, f, "Ciphers aes256-cbc,aes128-cbc")
		f.fails("add legacy_ssh: true", loadOnSw1("vlan 7")...)
		f.logInWith(throughBastion + ", legacy_ssh: true")
		f.run(loadOnSw1("vlan 7")...)
		wantVLAN(t, f.Switch("sw1"), 7, true)
	})
	// x/crypto/ssh lacks it, so the advice to set legacy_ssh would be wrong.
	t.Run("only aes256-cbc", func(t *testing.T) {
		t.Parallel()
		f := startFabric(t, 1, "ssh")
		startBastion(t, f, "Ciphers aes256-cbc")
		f.fails("goproxy has none of those", loadOnSw1("vlan 7")...)
	})
}

func TestOpenSSHCarriesAFleetOnTwoLogins(t *testing.T) {
	t.Parallel()
	const count, command = 260, "show clock" // One login takes 256.
	f := startFabric(t, count, "ssh")
	b := startBastion(t, f)
	var arrived atomic.Int64
	together := make(chan struct{})
	for _, id := range f.IDs() {
		f.Switch(id).Inject(func(r fault.Request) fault.Fault {
			if slices.Contains(r.Commands, command) {
				if arrived.Add(1) == count {
					close(together)
				}
				select {
				case <-together:
				case <-f.ctx.Done():
				}
			}
			return fault.Fault{}
		})
	}
	f.write("pillar/fabric.sls", "")
	f.run("call", "--target", "*", "--parallel", fmt.Sprint(count), "net.cli", command)
	if arrived.Load() != count || b.tunnels() != count || b.logins() != 2 {
		t.Errorf("%d switches were reached, by %d tunnels and %d logins", arrived.Load(), b.tunnels(), b.logins())
	}
}
