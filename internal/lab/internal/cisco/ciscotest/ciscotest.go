// Package ciscotest drives a simulated Cisco switch in tests, and reads the recordings that it has to follow.
package ciscotest

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"golang.org/x/crypto/ssh"

	"goproxy/internal/lab"
	"goproxy/internal/testkit"
)

// Type logs in as admin, types keys and "exit", and returns all that the switch printed before it hung up.
func Type(t *testing.T, device lab.SSHDevice, keys string) string {
	t.Helper()
	server, err := lab.ServeSSH(device)
	testkit.Must(t, err)
	defer server.Close()
	client, err := ssh.Dial("tcp", fmt.Sprint("127.0.0.1:", server.Port()), login(server.Fingerprint()))
	testkit.Must(t, err)
	defer client.Close()
	session, err := client.NewSession()
	testkit.Must(t, err)
	session.Stdin = strings.NewReader(keys + "exit\n")
	output, err := session.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, session.RequestPty("vt100", 0, 511, nil))
	testkit.Must(t, session.Shell())
	printed, err := io.ReadAll(output)
	testkit.Must(t, err)
	return strings.ReplaceAll(string(printed), "\r\n", "\n")
}

func login(fingerprint string) *ssh.ClientConfig {
	return &ssh.ClientConfig{
		User: "admin", Auth: []ssh.AuthMethod{ssh.Password("admin")},
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			if ssh.FingerprintSHA256(key) != fingerprint {
				return errors.New("another host key")
			}
			return nil
		},
	}
}

// Holds checks that text has each part, and lacks each that is marked with a leading -.
func Holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if wanted, absent := strings.CutPrefix(part, "-"); strings.Contains(text, wanted) == absent {
			t.Errorf("want %q of:\n%s", part, text)
		}
	}
}

// RecordedConfig returns the running config in a recorded SSH exchange, from its "version" line on.
func RecordedConfig(t *testing.T, platform string) string {
	t.Helper()
	var sessions map[string]struct {
		Interactions []struct {
			Output string `yaml:"channel_output"`
		}
	}
	testkit.Must(t, yaml.Unmarshal([]byte(testkit.Recording(t, "ssh/"+platform+"-get_config.yaml")), &sessions))
	for _, session := range sessions {
		for _, step := range session.Interactions {
			if start := strings.Index(step.Output, "\nversion "); start >= 0 {
				return step.Output[start:strings.LastIndex(step.Output, "\n")]
			}
		}
	}
	t.Fatal("the recording holds no config")
	return ""
}
