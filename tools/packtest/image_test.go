//go:build packaging && linux

package packtest

import (
	"crypto/x509"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestImage(t *testing.T) {
	const file = "goproxy-image.tar"
	dist := build(t, "image")
	if read(t, dist, file) != read(t, build(t, "image"), file) {
		t.Error("two builds differ")
	}
	needRoot(t)
	c := unpack(t, filepath.Join(dist, file))
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(read(t, c.root, "etc/ssl/certs/ca-certificates.crt"))) {
		t.Error("there are no CA roots")
	}
	tree, port := startLab(t, filepath.Join(c.root, "goproxy"))
	secrets := t.TempDir()
	setPassword := func(text string) { must(t, os.WriteFile(filepath.Join(secrets, "password"), []byte(text), 0o644)) }
	setPassword("outdated\n")
	runIn(t, tree, "chmod", "-R", "a+rX", tree, secrets)
	c.isolate()
	c.seal(map[string]string{"/etc/goproxy": tree, "/run/secrets": secrets})
	c.Env = append(c.Env,
		"TZ=Asia/Kathmandu",
		"GOPROXY_DEVICE=sw1",
		"GOPROXY_OPT_PROXY={proxytype: napalm, driver: eos, username: admin}",
		"GOPROXY_OPT_PROXY__HOST=127.0.0.1",
		"GOPROXY_OPT_PROXY__OPTIONAL_ARGS__PORT="+port,
		"GOPROXY_OPT_PROXY__OPTIONAL_ARGS__CA_FILE=/etc/goproxy/lab-ca.pem",
		"GOPROXY_SECRET_PROXY__PASSWORD=/run/secrets/password",
	)
	goproxy := func(args ...string) *exec.Cmd { return c.command(slices.Concat(c.Entrypoint, args)...) }
	healthCheck := func() *exec.Cmd { return c.command(c.Healthcheck.Test[1:]...) }
	fails := func(command *exec.Cmd, want string) {
		t.Helper()
		said, err := command.CombinedOutput()
		if contains(t, string(said), want); command.ProcessState.ExitCode() != 1 {
			t.Errorf("%s: want exit status 1, got %v", command, err)
		}
	}
	fails(healthCheck(), "no daemon runs")

	proxy := goproxy(c.Cmd...)
	log := start(t, proxy)
	await(t, log, func() bool { return goproxy("health", "--ready").Run() == nil })
	output(t, healthCheck())
	contains(t, log(), "pid=1 ", "devices=1 ", "+05:45 ")
	fails(goproxy("status", "--device", "sw1"), "the login was refused")

	setPassword("\ufeffadmin\r\n")
	must(t, proxy.Process.Signal(syscall.SIGHUP))
	await(t, log, func() bool { return goproxy("status", "--device", "sw1").Run() == nil })
	contains(t, output(t, goproxy("apply", "--device", "sw1")), "(changed=")
	contains(t, output(t, goproxy("jobs")), "goproxy")

	must(t, proxy.Process.Signal(syscall.SIGTERM))
	must(t, proxy.Wait())
	contains(t, log(), "msg=stopped")
	fails(healthCheck(), "no daemon runs")

	if again := output(t, goproxy("apply", "--device", "sw1")); strings.Contains(again, "(changed=") {
		t.Errorf("the switch should have had its config:\n%s", again)
	}
	contains(t, output(t, goproxy("demo")), "(changed=9)")
}

// startLab returns a tree with no configuration file, and the port of its first switch.
func startLab(t *testing.T, binary string) (tree, port string) {
	tree = filepath.Join(t.TempDir(), "tree")
	log := start(t, exec.CommandContext(t.Context(), binary, "lab", "--dir", tree))
	await(t, log, func() bool { return strings.Contains(log(), "ready") })
	var lab struct{ Ports map[string]int }
	must(t, json.Unmarshal([]byte(read(t, tree, "pillar/lab.json")), &lab))
	must(t, os.Remove(filepath.Join(tree, "goproxy.yml")))
	return tree, strconv.Itoa(lab.Ports["sw1"])
}

// start runs a command until the test ends. Its log has what it has printed so far.
func start(t *testing.T, command *exec.Cmd) (log func() string) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer file.Close()
	command.Stdout, command.Stderr = file, file
	must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	return func() string { return read(t, file.Name()) }
}

func await(t *testing.T, log func() string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain:\n%s", log())
		}
	}
}
