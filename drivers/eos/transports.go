package eos

import (
	"errors"
	"fmt"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/eapi"
	"goproxy/drivers/internal/gnmi"
	"goproxy/drivers/internal/options"
	"goproxy/drivers/internal/sshcli"
)

// newCLI returns the transport that a login names.
func newCLI(login drivers.Login, jumps *dial.Pool) (cli, error) {
	opts := options.Of(login)
	switch name := opts.Text("transport", opts.Text("eos_transport", "https")); name {
	case "https", "https_certs", "http", "https_session", "http_session":
		return eapi.New(login, jumps)
	case sshcli.Transport:
		return sshcli.New(sshcli.EOS(), login, jumps)
	case gnmi.Transport:
		if login.Options.Get(gnmi.Transport) != nil {
			return nil, errors.New("optional_args:gnmi: is for gNMI beside another transport; with transport: gnmi, move its keys up into optional_args")
		}
		client, err := gnmi.New(login, jumps)
		return gnmiCLI{client}, err
	default:
		opts.Refuse("transport", fmt.Errorf("'%s' is not one of https, https_certs, http, https_session, http_session, ssh and gnmi", name))
		return nil, opts.Err()
	}
}
