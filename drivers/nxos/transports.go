package nxos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/nxapi"
	"goproxy/drivers/internal/options"
	"goproxy/drivers/internal/route"
	"goproxy/drivers/internal/sshcli"
	"goproxy/drivers/nxos/internal/show"
	"goproxy/value"
)

var overwriteQuestion = regexp.MustCompile(`(?i)overwrite.*\[[yn]\]$`)

// shell is the way over SSH.
type shell struct{ *sshcli.Client }

func newShell(login drivers.Login, jumps *route.Pool) (transport, error) {
	opts := options.Of(login)
	if name := opts.Text("transport", sshcli.Transport); name != sshcli.Transport {
		opts.Refuse("transport", fmt.Errorf("'%s' is not offered by nxos_ssh; for NX-API, use the driver nxos", name))
	}
	client, err := sshcli.NewFor(sshcli.NXOS(), login, jumps)
	return shell{client}, cmp.Or(opts.Err(), err)
}

func (s shell) Configure(ctx context.Context, texts [][]drivers.Command) error {
	var commands []drivers.Command
	for _, text := range texts {
		commands = append(append(commands, drivers.Command{Text: "configure terminal"}), text...)
		commands = append(commands, drivers.Command{Text: "end"})
	}
	_, err := s.Run(ctx, commands, drivers.Text)
	return err
}

func (s shell) Insist(ctx context.Context, line string) (string, error) {
	return s.Converse(ctx, line, sshcli.Answer{Question: overwriteQuestion, Reply: "y"})
}

func (s shell) show(ctx context.Context, command string) (string, error) {
	return runOne(ctx, s, command, drivers.Text)
}

func (s shell) Facts(ctx context.Context) (drivers.Facts, error) { return show.Facts(ctx, s.show) }

func (s shell) Getters() getters.Getters { return show.Getters(s.show) }

// api is the way over NX-API, which cannot write a file.
type api struct {
	*nxapi.Client
	// dial returns a client for the same login over SSH.
	dial func() (*sshcli.Client, error)
}

func newAPI(login drivers.Login, jumps *route.Pool) (transport, error) {
	client, err := nxapi.New(login, jumps)
	opts := options.Of(login)
	own := &value.Dict{}
	for key, v := range login.Options.All() {
		own.Set(key, v)
	}
	login.Options = own
	login.Options.Set("port", strconv.Itoa(opts.Port("ssh_port", 22)))
	if opts.Text("cert_file", "") != "" {
		login.Options.Delete("key_file") // it is the certificate's
	}
	dial := func() (*sshcli.Client, error) { return sshcli.NewFor(sshcli.NXOS(), login, jumps) }
	return api{client, dial}, cmp.Or(err, opts.Err())
}

func (a api) Insist(ctx context.Context, line string) (string, error) {
	outputs, err := a.Run(ctx, []drivers.Command{{Text: "terminal dont-ask"}, {Text: line}, {Text: "no terminal dont-ask"}}, drivers.Text)
	if len(outputs) < 2 {
		return "", err
	}
	return outputs[1], nil
}

func (a api) WriteFile(ctx context.Context, path, text string) error {
	client, err := a.dial()
	if err == nil {
		defer client.Close()
		err = client.WriteFile(ctx, path, text)
	}
	if err != nil { // flattened, since a login that only SSH refuses says nothing of NX-API's
		return errors.New("NX-API cannot write a file, so this takes SSH, at optional_args:ssh_port: " + err.Error())
	}
	return nil
}

func (a api) show(ctx context.Context, command string, text bool) (string, error) {
	if text {
		return runOne(ctx, a, command, drivers.Text)
	}
	return runOne(ctx, a, command, drivers.JSON)
}

func (a api) Facts(ctx context.Context) (drivers.Facts, error) { return show.APIFacts(ctx, a.show) }

func (a api) Getters() getters.Getters { return show.APIGetters(a.show) }
