package lab_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/ssh"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
)

// converse types keys at a terminal of 80 by 5, and returns what is shown after the first line.
func converse(server *lab.Server, keys string) (string, error) {
	answer := func(string, string, []string, []bool) ([]string, error) { return []string{"admin"}, nil }
	client, err := ssh.Dial("tcp", fmt.Sprint("127.0.0.1:", server.Port()), &ssh.ClientConfig{
		User: "admin", Auth: []ssh.AuthMethod{ssh.KeyboardInteractive(answer)}, HostKeyCallback: ssh.InsecureIgnoreHostKey(),
	})
	if err != nil {
		return "", err
	}
	defer client.Close()
	session, err := client.NewSession()
	if err != nil {
		return "", err
	}
	var screen strings.Builder
	session.Stdin, session.Stdout = strings.NewReader(keys), &screen
	if err := errors.Join(session.RequestPty("vt100", 5, 80, nil), session.Shell(), session.Wait()); err != nil {
		return "", err
	}
	_, shown, _ := strings.Cut(strings.ReplaceAll(screen.String(), "\r\n", "\n"), "\n")
	return shown, nil
}

func TestSSHConversation(t *testing.T) {
	sw, err := eos.New(eos.Options{Name: "sw1", EnablePassword: "secret", Release: eos.Release428})
	if err != nil {
		t.Fatal(err)
	}
	server, err := lab.ServeSSH(sw)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	got, err := converse(server, "en\rsecret\r\nconf session scrapli\nint Ethernet1\nfrob\ndesc a?b\x16?\nswitchport access vlan 7\n"+
		"banner motd\nwho?\nEOF\nhostname new\ncommit\nshow run | include ^interface Ethernet1\nqterm len 0\nshow run | i description\n"+
		"show hostname | json\nconf\nmanagement ssh\nend\nexit\n")
	want := `sw1>en
Password: 
sw1#conf session scrapli
sw1(config-s-scrapl)#int Ethernet1
sw1(config-s-scrapl-if-Et1)#frob
% Invalid input (at token 0: 'frob'); the simulator does not know this command
sw1(config-s-scrapl-if-Et1)#desc a?
  <cr>

sw1(config-s-scrapl-if-Et1)#desc ab?
sw1(config-s-scrapl-if-Et1)#switchport access vlan 7
! Access VLAN does not exist. Creating vlan 7
sw1(config-s-scrapl-if-Et1)#banner motd
Enter TEXT message. Type 'EOF' on its own line to end.
who?
EOF
sw1(config-s-scrapl)#hostname new
sw1(config-s-scrapl)#commit
new#show run | include ^interface Ethernet1
interface Ethernet1
interface Ethernet10
interface Ethernet11
interface Ethernet12
 --More-- ` + "\r\x1b[K" + `new#term len 0
Pagination disabled.
new#show run | i description
   description ab?
new#show hostname | json
{
    "fqdn": "new",
    "hostname": "new"
}
new#conf
new(config)#management ssh
new(config-mgmt-ssh)#end
new#exit
`
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestTreeTrustsTheHostKey(t *testing.T) {
	dir := t.TempDir()
	switches, err := lab.Start(t.Context(), lab.Options{Dir: dir, Count: 3, Transport: "ssh"})
	if err != nil {
		t.Fatal(err)
	}
	defer switches.Close()
	text, err := os.ReadFile(filepath.Join(dir, "pillar/lab.json"))
	if err != nil || !strings.Contains(string(text), `"fingerprint": "SHA256:`) {
		t.Errorf("%v: %s", err, text)
	}
}
