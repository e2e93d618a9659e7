package nxos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/cisco"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/nxapi"
	"goproxy/drivers/internal/options"
	"goproxy/drivers/internal/pin"
	"goproxy/drivers/internal/sshcli"
	"goproxy/drivers/nxos/internal/show"
	"goproxy/internal/lazy"
)

var overwriteQuestion = lazy.Regexp(`(?i)overwrite.*\[[yn]\]$`)

// shell is the way over SSH.
type shell struct{ *sshcli.Client }

func newShell(login drivers.Login, jumps *dial.Pool) (transport, error) {
	opts := options.Of(login)
	if name := opts.Text("transport", sshcli.Transport); name != sshcli.Transport {
		opts.Refuse("transport", fmt.Errorf("'%s' is not offered by nxos_ssh; for NX-API, use the driver nxos", name))
	}
	client, err := sshcli.New(sshcli.NXOS(), login, jumps)
	return shell{client}, cmp.Or(opts.Err(), err)
}

func (s shell) Configure(ctx context.Context, texts [][]drivers.Command) error {
	_, err := s.Run(ctx, cisco.Typed(texts), drivers.Text)
	return err
}

func (s shell) Insist(ctx context.Context, line string) (string, error) {
	return s.Converse(ctx, line, sshcli.Answer{Question: overwriteQuestion(), Reply: "y"})
}

func (shell) CheckFiles() error { return nil }

func (s shell) show(ctx context.Context, command string) (string, error) {
	return runOne(ctx, s, command, drivers.Text)
}

func (s shell) Facts(ctx context.Context) (drivers.Facts, error) { return show.Facts(ctx, s.show) }

func (s shell) Getters() getters.Getters { return show.Getters(s.show) }

// api is the way over NX-API, which cannot write a file.
type api struct {
	*nxapi.Client
	// files is the same login over SSH. Without it, noFiles says why.
	files   *sshcli.Client
	noFiles error
}

func newAPI(login drivers.Login, jumps *dial.Pool) (transport, error) {
	client, err := nxapi.New(login, jumps)
	opts := options.Of(login)
	a, port := api{Client: client}, opts.Port("port", 443)
	if opts.Text("ssh_port", "") == "" && port != 443 && port != 80 {
		// Behind a forwarded port, 22 is another machine, which must not get the password.
		a.noFiles = errors.New("NX-API is not on its usual port, so name that of SSH in optional_args:ssh_port")
	} else {
		a.files, a.noFiles = sshcli.New(sshcli.NXOS(), overSSH(login, opts), jumps)
	}
	return a, cmp.Or(err, opts.Err())
}

// overSSH returns a login with SSH's meaning for the options that TLS has too.
func overSSH(login drivers.Login, opts *options.Reader) drivers.Login {
	own := login.Options.Copy()
	own.Set("port", strconv.Itoa(opts.Port("ssh_port", 22)))
	if fingerprint := opts.Verbatim("ssh_fingerprint"); fingerprint != "" || own.Get("fingerprint") != pin.FirstUse {
		own.Set("fingerprint", fingerprint)
	}
	if opts.Text("cert_file", "") != "" {
		own.Delete("key_file")
	}
	login.Options = own
	return login
}

func (a api) CheckFiles() error {
	if a.noFiles != nil {
		return fmt.Errorf("a replacement is written over SSH: %w", a.noFiles)
	}
	return nil
}

func (a api) Insist(ctx context.Context, line string) (string, error) {
	outputs, err := a.Run(ctx, []drivers.Command{{Text: "terminal dont-ask"}, {Text: line}, {Text: "no terminal dont-ask"}}, drivers.Text)
	if len(outputs) < 2 {
		return "", err
	}
	return outputs[1], nil
}

func (a api) WriteFile(ctx context.Context, path, text string) error {
	defer a.files.Close()
	if err := a.files.WriteFile(ctx, path, text); err != nil {
		// Flattened, since a login that only SSH refuses says nothing of NX-API's.
		reason := strings.ReplaceAll(err.Error(), " fingerprint: ", " ssh_fingerprint: ")
		return errors.New("NX-API cannot write a file, so this takes SSH, at optional_args:ssh_port: " + reason)
	}
	return nil
}

func (a api) show(ctx context.Context, command string, encoding drivers.Encoding) (string, error) {
	return runOne(ctx, a, command, encoding)
}

func (a api) Facts(ctx context.Context) (drivers.Facts, error) { return show.APIFacts(ctx, a.show) }

func (a api) Getters() getters.Getters { return show.APIGetters(a.show) }
