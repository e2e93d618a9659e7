package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"goproxy/internal/fleet"
	"goproxy/internal/fleet/resident"
	"goproxy/internal/jobs"
	"goproxy/internal/serve/api"
	"goproxy/internal/serve/cluster"
	"goproxy/proxy"
	"goproxy/value"
)

// remote is the flags that reach a proxy on another host.
type remote struct {
	url, tokenFile, caFile, certFile, keyFile string
}

// withServer gives a command the flags of a [remote].
func (a *app) withServer(command *cobra.Command) *cobra.Command {
	flags := command.Flags()
	flags.Var(once{&a.remote.url}, "server", "the URL of a long-lived proxy to use instead (default $GOPROXY_SERVER)")
	flags.StringVar(&a.remote.tokenFile, "token-file", "", "the `file` with the server's token (default: the token in $GOPROXY_TOKEN)")
	flags.StringVar(&a.remote.caFile, "ca-file", "", "the `file` of the CA that signed the server's certificate")
	flags.StringVar(&a.remote.certFile, "cert-file", "", "the `file` of a client certificate for the server")
	flags.StringVar(&a.remote.keyFile, "key-file", "", "the `file` of that certificate's key")
	return command
}

// server returns a client of the proxy that the command is to use, or nil for none.
// --config-dir wins over the environment, so that the lab's sw1 is never production's.
func (a *app) server() (*api.Client, error) {
	r := a.remote
	if a.configDir == "" {
		r.url = cmp.Or(r.url, strings.TrimSpace(a.Getenv("GOPROXY_SERVER")))
	}
	switch {
	case r == remote{}:
		return nil, nil
	case r.url == "":
		return nil, errors.New("--token-file, --ca-file, --cert-file and --key-file need --server")
	case a.configDir != "":
		return nil, errors.New("give --server or --config-dir, not both: a server uses its own configuration")
	}
	token, err := r.token(a.Getenv)
	if err != nil {
		return nil, fmt.Errorf("--token-file: %w", err)
	}
	config, err := r.tlsConfig()
	if err != nil {
		return nil, err
	}
	return api.Remote(r.url, strings.TrimSpace(token), config)
}

func (r remote) token(getenv func(string) string) (string, error) {
	if r.tokenFile == "" {
		return getenv("GOPROXY_TOKEN"), nil
	}
	raw, err := os.ReadFile(r.tokenFile)
	if err != nil {
		return "", err
	}
	return value.DecodeText(raw)
}

func (r remote) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if r.caFile != "" {
		pem, err := os.ReadFile(r.caFile)
		if err != nil {
			return nil, fmt.Errorf("--ca-file: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--ca-file: %s holds no PEM certificate", r.caFile)
		}
	}
	if r.certFile == "" && r.keyFile != "" {
		return nil, errors.New("--key-file needs --cert-file")
	}
	if r.certFile != "" {
		pair, err := tls.LoadX509KeyPair(r.certFile, cmp.Or(r.keyFile, r.certFile))
		if err != nil {
			return nil, fmt.Errorf("--cert-file and --key-file: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// holders are the long-lived proxies on this configuration, by the devices that they hold.
type holders map[string]*api.Client

func runningOn(host *proxy.Host) []resident.Holder {
	cfg := host.Snapshot().Config()
	return runningIn(cfg.Dir, cfg.StateDir)
}

func runningIn(configDir, stateDir string) []resident.Holder {
	all, _ := resident.Holders(stateDir) // one that cannot be found is done without
	return slices.DeleteFunc(all, func(holder resident.Holder) bool { return !holder.RunsOn(configDir) })
}

func holdersOf(running []resident.Holder) holders {
	byDevice := holders{}
	for _, holder := range running {
		client := api.Local(holder.Socket)
		for _, id := range holder.Devices {
			byDevice[id] = client
		}
	}
	return byDevice
}

// noteOutdated says so if a holder of any of these devices runs on files that have changed since.
func (a *app) noteOutdated(ctx context.Context, host *proxy.Host, running []resident.Holder, ids []string) {
	if len(running) == 0 {
		return
	}
	wanted := map[string]bool{}
	for _, id := range ids {
		wanted[id] = true
	}
	now := resident.LoadedBy(ctx, host.Snapshot())
	var reload, restart []string
	for _, holder := range running {
		switch {
		case !slices.ContainsFunc(holder.Devices, func(id string) bool { return wanted[id] }):
		case holder.Loaded.Functions != now.Functions:
			restart = append(restart, strconv.Itoa(holder.PID))
		case holder.Loaded.Config != now.Config:
			reload = append(reload, strconv.Itoa(holder.PID))
		}
	}
	if len(restart) > 0 {
		a.warn("goproxy: note: the Starlark files have changed, and the long-lived proxy still uses the old ones; restart it (process %s)", strings.Join(restart, ", "))
	}
	if len(reload) > 0 {
		a.warn("goproxy: note: the configuration has changed, and the long-lived proxy still uses the old one; reload it with: kill -HUP %s", strings.Join(reload, " "))
	}
}

// ofAll returns the one proxy that holds the whole selection, if there is one
// and the ids are all that it needs to know.
func (h holders) ofAll(selection fleet.Selection) *api.Client {
	if len(selection.Undecided) > 0 || selection.NamesControl() || slices.ContainsFunc(selection.IDs, func(id string) bool { return h[id] != h[selection.IDs[0]] }) {
		return nil
	}
	return h[selection.IDs[0]]
}

// startJob starts an order wherever it is to run. The caller must release the job once it has ended.
func (a *app) startJob(ctx context.Context, order fleet.Order) (_ *api.Job, release func(), _ error) {
	if order.Mode != proxy.Offline {
		if server, err := a.server(); err != nil {
			return nil, nil, err
		} else if server != nil {
			job, err := server.Submit(ctx, order, server)
			return job, func() {}, err
		}
	}
	host, err := a.openHost(ctx)
	if err != nil {
		return nil, nil, err
	}
	order.User = a.user()
	var (
		history jobs.History = historyOf(host)
		job     *api.Job
	)
	release = func() { _, _ = history.Close(), host.Close() }
	if order.Mode == proxy.Offline || !cluster.IsConfigured(host.Snapshot().Config()) {
		job, err = a.startOnHost(ctx, host, history, order)
	} else if client, dialErr := dialCluster(ctx, host); dialErr != nil {
		err = dialErr
	} else {
		history = client
		job, err = startInCluster(ctx, host, client, order)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return job, release, nil
}

// startOnHost starts an order on this configuration, and leaves each held device to its holder.
func (a *app) startOnHost(ctx context.Context, host *proxy.Host, history jobs.History, order fleet.Order) (*api.Job, error) {
	if err := host.Table().Check(proxy.FunctionKind, order.Function); err != nil {
		return nil, err
	}
	var running []resident.Holder
	if order.Mode != proxy.Offline {
		running = runningOn(host)
	}
	if len(order.IDs) == 0 && isSoleMinion(ctx, host, running) {
		// Only the minion has the master's pillar, which the target may depend on.
		a.noteOutdated(ctx, host, running, running[0].Devices)
		return api.Local(running[0].Socket).Submit(ctx, order, history)
	}
	selection, err := fleet.Select(ctx, host, order.Who)
	if err != nil {
		return nil, err
	}
	if master := host.Snapshot().Master(); master != nil {
		master.Enrol(selection.All())
		if _, err := host.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	a.noteOutdated(ctx, host, running, selection.All())
	held := holdersOf(running)
	if holder := held.ofAll(selection); holder != nil {
		order.Who = fleet.Who{IDs: selection.IDs}
		if job, err := holder.Submit(ctx, order, history); !errors.Is(err, api.ErrNotTaken) {
			return job, err
		}
		held = nil
	}
	runner := fleet.Runner{Host: host, History: history, Around: forwarder{held, history}.around}
	job, err := runner.Start(ctx, order, selection)
	if err != nil {
		return nil, err
	}
	return &api.Job{JID: job.JID, Devices: job.Devices, Runs: job.Runs}, nil
}

// isSoleMinion reports whether one long-lived proxy has joined a master for the whole fleet.
func isSoleMinion(ctx context.Context, host *proxy.Host, running []resident.Holder) bool {
	if len(running) != 1 || !host.Snapshot().Config().HasMaster() {
		return false
	}
	ids, err := fleet.Inventory(ctx, host)
	held := holdersOf(running)
	return err == nil && !slices.ContainsFunc(ids, func(id string) bool { return held[id] == nil })
}

// forwarder has holders make their devices' runs of a job that this process has recorded.
type forwarder struct {
	holders holders
	history jobs.History
}

func (f forwarder) around(ctx context.Context, order fleet.Order, jid, device string, here func() jobs.Run) jobs.Run {
	holder := f.holders[device]
	if holder == nil {
		return here()
	}
	order.Who, order.Pace, order.PartOf = fleet.Who{IDs: []string{device}}, fleet.Pace{}, jid
	job, err := holder.Submit(ctx, order, f.history)
	switch {
	case err == nil:
		return <-job.Runs
	case errors.Is(err, api.ErrNotTaken):
		return here()
	}
	run := jobs.Run{
		JID: jid, Device: device, Function: order.Function, User: order.User, DryRun: order.Mode != proxy.Real,
		Outcome: jobs.Failed, Started: time.Now(), Error: "not started: " + err.Error(),
	}
	if err := f.history.Finish(context.WithoutCancel(ctx), run); err != nil {
		run.Notes = []string{"this result is missing from the job history: " + err.Error()}
	}
	return run
}
