package show

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/netconf"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
	"goproxy/value"
)

var rpcName = lazy.Regexp(`^[a-z][a-z0-9-]*$`)

// RPC implements [getters.RPCReader]. The reply has the shape that Salt gives it.
func (d Device) RPC(ctx context.Context, query getters.RPCQuery) (any, error) {
	request, err := rpcRequest(query)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", getters.ErrArgument, err)
	}
	reply, err := d.Call(ctx, request)
	if err != nil {
		return nil, err
	}
	if query.Format == "json" {
		return parse.Output(query.Name, reply.Text(), drivers.JSON)
	}
	if i := slices.IndexFunc(reply.Children, func(n *netconf.Node) bool { return n.Name != "rpc-error" }); i >= 0 { // which is a warning here
		reply = reply.Children[i]
	}
	switch {
	case query.Format == "xml":
		return value.NewDict(reply.Name, nodeValue(reply, query.Normalize)), nil
	case reply.Text() == "":
		return nil, nil
	}
	return reply.Verbatim(), nil
}

func rpcRequest(query getters.RPCQuery) (none netconf.Element, _ error) {
	names := append(value.Map(query.Arguments, func(a getters.RPCArgument) string { return a.Name }), query.Name)
	if i := slices.IndexFunc(names, func(name string) bool { return !rpcName().MatchString(name) }); i >= 0 {
		return none, fmt.Errorf("%q is no name of an RPC or of its argument", names[i])
	}
	switch {
	case !slices.Contains([]string{"xml", "text", "json"}, query.Format):
		return none, fmt.Errorf("format must be xml, text or json, not '%s'", query.Format)
	case !isReadingRPC(query.Name) || slices.ContainsFunc(names, namesAction):
		return none, fmt.Errorf("%s is not known to only read; give its command to net.cli, or config to net.load_config", query.Name)
	case query.Name == "get-config" || query.Name == "get-configuration":
		return configRequest(query)
	}
	arguments := value.Map(query.Arguments, func(a getters.RPCArgument) netconf.Element { return netconf.Leaf(a.Name, a.Text) })
	return netconf.Tag(query.Name, arguments...).With("format", query.Format), nil
}

// isReadingRPC accepts the RPCs of the commands that net.cli takes for reading. Those of show start with get.
func isReadingRPC(name string) bool {
	return strings.HasPrefix(name, "get-") || slices.Contains([]string{"ping", "traceroute", "file-list", "file-show"}, name)
}

// namesAction guards against an RPC or an option that acts, though it is named like those that read.
func namesAction(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "-"), func(word string) bool {
		return slices.Contains([]string{"clear", "cleanup", "delete", "reset", "save"}, word)
	})
}

// configRequest takes a filter, and attributes. It reads the committed config
// unless it is told otherwise, since the candidate may hold another job's dry run.
func configRequest(query getters.RPCQuery) (none netconf.Element, _ error) {
	var filters []netconf.Element
	attributes := value.NewDict("format", query.Format, "database", string(Committed))
	for _, a := range query.Arguments {
		if a.Name != "filter" {
			attributes.Set(a.Name, a.Text)
			continue
		}
		root, err := netconf.Parse([]byte(a.Text))
		if err != nil {
			return none, errors.New("the filter must be XML, such as <system><ntp/></system>")
		}
		filter := root.Element()
		if root.Name != "configuration" {
			filter = netconf.Tag("configuration", filter)
		}
		filters = append(filters, filter)
	}
	if attributes.Has("compare") && !slices.ContainsFunc(query.Arguments, func(a getters.RPCArgument) bool { return a.Name == "database" }) {
		attributes.Delete("database") // a comparison is about the candidate
	}
	request := netconf.Tag("get-configuration", filters...)
	for name, text := range attributes.All() {
		request = request.With(value.Str(name), value.Str(text))
	}
	return request, nil
}

// nodeValue returns an element's text, or its children by name. Those that share a name become a list.
func nodeValue(n *netconf.Node, normalize bool) any {
	if len(n.Children) == 0 {
		if normalize {
			return strings.Join(strings.Fields(n.Text()), " ")
		}
		return n.Text()
	}
	children := &value.Dict{}
	for _, child := range n.Children {
		v := nodeValue(child, normalize)
		switch earlier := children.Get(child.Name).(type) {
		case nil:
			children.Set(child.Name, v)
		case *value.List:
			earlier.Append(v)
		default:
			children.Set(child.Name, value.NewList(earlier, v))
		}
	}
	return children
}
