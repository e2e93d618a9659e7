// Package sdb is Salt's sdb module, by which a template asks for a secret.
// goproxy only reads secrets, so it has no set or delete.
package sdb

import (
	"context"
	"errors"
	"strings"

	"goproxy/internal/salt/secrets"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the sdb module.
func Module() proxy.Module {
	return proxy.Module{Name: "sdb", Traits: proxy.Confidential | proxy.ReadsTree, Functions: []proxy.Function{
		proxy.Reads.Function("get", "Return the secret at sdb://PROFILE/KEY. Anything but such a URI comes back as it is, unless strict is set.",
			get, value.Required("uri"), value.Optional("strict", false)),
	}}
}

func get(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	switch uri, _ := args.Get("uri").(string); {
	case strings.HasPrefix(uri, secrets.Scheme):
		return call.Secrets().Get(ctx, uri)
	case args.Bool("strict"):
		// Not quoted: what stands in place of a URI is often the secret itself.
		return nil, errors.New("the URI must start with " + secrets.Scheme)
	}
	return args.Get("uri"), nil
}
