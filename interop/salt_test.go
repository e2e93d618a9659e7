//go:build interop

package interop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"testing"
	"time"
)

const (
	startTimeout = 2 * time.Minute
	jobTimeout   = time.Minute
	pollInterval = time.Second
)

// settings are the keys of a configuration file. They are written as JSON, which is YAML too.
type settings map[string]any

func (s settings) write(path string) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}

// A salt is a real salt-master on loopback, with a salt-proxy for each device that has been asked for.
type salt struct {
	ctx     context.Context
	t       *testing.T
	dir     string
	master  *process
	client  *python
	proxies map[string]*process
}

// startSalt starts a master that serves tree's salt/ and pillar/, whatever they hold at the time of a job.
func startSalt(ctx context.Context, t *testing.T, tree string) (*salt, error) {
	dir, err := os.MkdirTemp("", "salt") // The name of t.TempDir can be too long for the sockets under it.
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	s := &salt{ctx: ctx, t: t, dir: dir, proxies: map[string]*process{}}
	if err := s.configure(tree); err != nil {
		return nil, err
	}
	if s.master, err = startDaemon(ctx, t, "salt-master", "--config-dir", dir); err != nil {
		return nil, err
	}
	s.client, err = startPython(ctx, t, "client.py", filepath.Join(dir, "master"))
	return s, err
}

func (s *salt) configure(tree string) error {
	account, err := user.Current()
	if err != nil {
		return err
	}
	publishPort, returnPort, err := freePorts()
	if err != nil {
		return err
	}
	common := settings{
		"root_dir":               s.dir,
		"sock_dir":               "sockets",
		"user":                   account.Username,
		"publish_port":           publishPort,
		"enable_fqdns_grains":    false,
		"enable_gpu_grains":      false,
		"metadata_server_grains": false,
	}
	master := settings{
		"id":                         "master",
		"interface":                  "127.0.0.1",
		"ret_port":                   returnPort,
		"auto_accept":                true,
		"worker_threads":             3,
		"fileserver_list_cache_time": 0,
		"file_roots":                 settings{"base": []string{filepath.Join(tree, "salt")}},
		"pillar_roots":               settings{"base": []string{filepath.Join(tree, "pillar")}},
	}
	// With no mine and no keep-alive, a proxy calls its switch only during a job.
	proxy := settings{
		"master":               "127.0.0.1",
		"master_port":          returnPort,
		"master_tries":         -1,
		"acceptance_wait_time": 1,
		"mine_enabled":         false,
		"proxy_keep_alive":     false,
		"multiprocessing":      false,
	}
	maps.Copy(master, common)
	maps.Copy(proxy, common)
	return errors.Join(master.write(filepath.Join(s.dir, "master")), proxy.write(filepath.Join(s.dir, "proxy")))
}

// freePorts holds the first port while it picks the second, so that they differ.
func freePorts() (first, second int, err error) {
	var ports [2]int
	for i := range ports {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return 0, 0, err
		}
		defer listener.Close()
		ports[i] = int(listener.Addr().(*net.TCPAddr).AddrPort().Port())
	}
	return ports[0], ports[1], nil
}

// prepare leaves device's proxy running, with the pillar of the present tree and the grains of the present switch.
func (s *salt) prepare(device string) error {
	if s.proxies[device] == nil {
		return s.startProxy(device)
	}
	_, err := s.run(device, []string{"saltutil.refresh_pillar", "wait=True"}) // It reloads the grains first.
	return err
}

func (s *salt) startProxy(device string) error {
	proxy, err := startDaemon(s.ctx, s.t, "salt-proxy", "--config-dir", s.dir, "--proxyid", device,
		"--pid-file", filepath.Join(s.dir, device+".pid"))
	if err != nil {
		return err
	}
	s.proxies[device] = proxy
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); {
		select {
		case <-s.master.exited:
			return s.master.explain(errors.New("the master has exited"))
		case <-proxy.exited:
			return proxy.explain(fmt.Errorf("the proxy of %s has exited", device))
		case <-time.After(pollInterval):
		}
		if _, err := s.publish(device, []string{"test.ping"}, pollInterval); !errors.Is(err, errNoReturn) {
			return err
		}
	}
	return s.master.explain(proxy.explain(fmt.Errorf("the proxy of %s did not start in %v", device, startTimeout)))
}

var errNoReturn = errors.New("the proxy did not return")

// run runs a function, with its arguments as they are typed after the salt command's target.
func (s *salt) run(device string, command []string) (answer, error) {
	got, err := s.publish(device, command, jobTimeout)
	if err != nil {
		return got, s.proxies[device].explain(fmt.Errorf("salt %s %q: %w", device, command, err))
	}
	return got, nil
}

func (s *salt) publish(device string, command []string, wait time.Duration) (answer, error) {
	var reply struct {
		answer
		Returned bool
	}
	err := s.client.ask(settings{"device": device, "command": command, "wait": int(wait.Seconds())}, &reply)
	if err == nil && !reply.Returned {
		err = errNoReturn
	}
	return reply.answer, err
}
