//go:build deploy

package deploy

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats-server/v2/server"

	"goproxy/internal/source/git/gittest"
	"goproxy/internal/testkit"
)

// patience bounds each wait, so that a fault ends the test.
const patience = time.Minute

func TestShapesManageTheLab(t *testing.T) {
	t.Parallel()
	engines := map[string]func(*testing.T, string, site) []container{"compose": composeContainers, "kubernetes": kubernetesContainers}
	for engine, containers := range engines {
		for _, shape := range []string{"per-device", "cluster"} {
			t.Run(engine+"/"+shape, func(t *testing.T) {
				t.Parallel()
				s := newSite(t)
				instances := startAll(t, s, containers(t, shape, s))
				for _, i := range instances {
					i.passesProbes()
				}
				metrics := awaitOneOwnerEach(t, instances)
				for _, i := range instances {
					i.applies()
				}
				for _, name := range regexp.MustCompile(`goproxy_\w+`).FindAllString(read(t, "prometheus/alerts.yml"), -1) {
					if shape != "cluster" && strings.Contains(name, "_cluster_") {
						continue
					}
					// A device that is on its way to another instance has no metrics for a moment.
					await(t, "an instance to have "+name+", which an alert uses", func() bool {
						for _, i := range instances {
							metrics += i.scrape()
						}
						return strings.Contains(metrics, "# TYPE "+name+" ")
					})
				}
			})
		}
	}
}

// newSite starts the switches sw1 and sw2.
func newSite(t *testing.T) site {
	s := site{tree: filepath.Join(t.TempDir(), "tree"), secrets: filepath.Join(t.TempDir(), "secrets")}
	run(t, "./make-secrets.sh", s.secrets)
	lab := exec.CommandContext(t.Context(), binary(t), "lab", "--dir", s.tree, "--count", "2")
	stdout, err := lab.StdoutPipe()
	must(t, err)
	must(t, lab.Start())
	t.Cleanup(func() { _ = lab.Wait() })
	_, err = stdout.Read(make([]byte, 1)) // it prints nothing before it is ready
	must(t, err)
	repo := gittest.New(t) // only a daemon that has a source has its metrics
	repo.Commit("master", gittest.Files{"top.sls": "base: {'*': [site]}\n", "site.sls": "from_git: true\n"})
	write(t, s.tree, "goproxy.yml", read(t, s.tree, "goproxy.yml")+"\next_pillar: [git: ['master "+repo.URL()+"']]\n")
	return s
}

func startAll(t *testing.T, s site, containers []container) (instances []instance) {
	// Each address that one container knows another by gets a port on loopback.
	addresses := map[string]string{}
	for _, c := range containers {
		for _, port := range []string{"4222", "6222", "8222"} {
			if c.isNATS {
				addresses[c.env["NODE_NAME"]+".nats:"+port] = freePort(t)
			}
		}
	}
	var nodes []*server.Server
	for _, c := range containers {
		if c.isNATS {
			nodes = append(nodes, startNATS(t, c, addresses))
		}
	}
	for _, node := range nodes {
		await(t, "JetStream", node.JetStreamIsCurrent)
	}
	for _, c := range containers {
		if !c.isNATS {
			instances = append(instances, startInstance(t, s, c, addresses))
		}
	}
	return instances
}

func freePort(t *testing.T) string { return strconv.Itoa(testkit.FreePort(t)) }

// relocator rewrites the paths and addresses that a container is given. Its own are in listening.
func (c container) relocator(addresses, listening map[string]string) *strings.Replacer {
	var pairs []string
	for inside, here := range c.mounts {
		pairs = append(pairs, inside, here)
	}
	for address, port := range addresses {
		pairs = append(pairs, address, "localhost:"+port)
	}
	for inside, port := range listening {
		pairs = append(pairs, "0.0.0.0:"+inside, "127.0.0.1:"+port)
	}
	return strings.NewReplacer(append(pairs, "$NODE_NAME", c.env["NODE_NAME"])...)
}

func startNATS(t *testing.T, c container, addresses map[string]string) *server.Server {
	listening := map[string]string{}
	for address, port := range addresses {
		if inside, own := strings.CutPrefix(address, c.env["NODE_NAME"]+".nats:"); own {
			listening[inside] = port
		}
	}
	relocator := c.relocator(addresses, listening)
	config := relocator.Replace(read(t, relocator.Replace(c.args[len(c.args)-1])))
	options, err := server.ProcessConfigFile(write(t, t.TempDir(), "nats.conf", config))
	must(t, err)
	options.NoSigs = true
	options.JetStreamMaxStore = 1 << 30 // this disk need not be as large as the volume
	node, err := server.NewServer(options)
	must(t, err)
	node.Start()
	t.Cleanup(func() { node.Shutdown(); node.WaitForShutdown() })
	return node
}

// instance is a running goproxy container.
type instance struct {
	container
	t       *testing.T
	secrets string
	url     string
	environ []string
	client  *http.Client
}

func startInstance(t *testing.T, s site, c container, addresses map[string]string) instance {
	port, roots := freePort(t), x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(read(t, s.secrets, "ca.crt")))
	i := instance{
		container: c, t: t, secrets: filepath.Join(s.secrets, "goproxy"), url: "https://localhost:" + port,
		environ: []string{"GOPROXY_CONFIG_DIR=" + c.mounts["/etc/goproxy"]},
		client: &http.Client{Timeout: patience, Transport: &http.Transport{
			DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "goproxy"}, // as in prometheus.yml
		}},
	}
	relocator := c.relocator(addresses, map[string]string{"8443": port})
	for name, text := range c.env {
		here := relocator.Replace(text)
		if here == text && (filepath.IsAbs(text) || strings.Contains(text, ":")) {
			t.Fatalf("%s=%s is in no volume, and is no container's address", name, text)
		}
		i.environ = append(i.environ, name+"="+here)
	}
	var log bytes.Buffer
	command := i.command(c.args...)
	command.Stderr = &log
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = 40 * time.Second // the grace period
	must(t, command.Start())
	t.Cleanup(func() {
		if _ = command.Wait(); !command.ProcessState.Success() || t.Failed() {
			t.Errorf("goproxy ended with %s:\n%s", command.ProcessState, &log)
		}
	})
	return i
}

func (i instance) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(i.t.Context(), binary(i.t), args...)
	command.Env = i.environ
	return command
}

func (i instance) get(path, token string) (body string, ok bool) {
	request, err := http.NewRequestWithContext(i.t.Context(), http.MethodGet, i.url+path, nil)
	must(i.t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := i.client.Do(request)
	if err != nil {
		return "", false
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err == nil && response.StatusCode == http.StatusOK
}

func (i instance) scrape() string {
	metrics, ok := i.get("/metrics", strings.TrimSpace(read(i.t, i.secrets, "metrics-token")))
	if !ok {
		i.t.Fatalf("no metrics: %s", metrics)
	}
	return metrics
}

func (i instance) passesProbes() {
	if args, ok := strings.CutPrefix(strings.Join(i.healthcheck, " "), "CMD goproxy "); ok {
		await(i.t, args, func() bool { return i.command(strings.Fields(args)...).Run() == nil })
	} else if len(i.probePaths) == 0 {
		i.t.Fatal("the container has no probe")
	}
	for _, path := range i.probePaths {
		await(i.t, path, func() bool { _, ok := i.get(path, ""); return ok })
	}
}

// applies runs a highstate through the API. An instance of a cluster takes one for any device.
func (i instance) applies() {
	device := i.env["GOPROXY_DEVICE"]
	if device == "" {
		device = "sw1"
	}
	for _, name := range []string{"apply", "verify"} {
		command := i.command(name, "--device", device, "--server", i.url,
			"--ca-file", filepath.Join(i.secrets, "ca.crt"), "--token-file", filepath.Join(i.secrets, "write-token"))
		command.Env = []string{"HOME=" + os.DevNull}
		output(i.t, command)
	}
}

// awaitOneOwnerEach returns the metrics of all instances.
func awaitOneOwnerEach(t *testing.T, instances []instance) (metrics string) {
	want := []string{`goproxy_device_up{device="sw1"} 1`, `goproxy_device_up{device="sw2"} 1`}
	await(t, "one owner for each device", func() bool {
		metrics = ""
		for _, i := range instances {
			metrics += i.scrape()
		}
		got := regexp.MustCompile(`goproxy_device_up\{.*`).FindAllString(metrics, -1)
		slices.Sort(got)
		return cmp.Equal(want, got)
	})
	return metrics
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
