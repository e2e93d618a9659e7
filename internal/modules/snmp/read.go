package snmp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/internal/modules/net/configtext"
	"goproxy/proxy"
	"goproxy/value"
)

// A field is one of the texts that describe a device, under Salt's name for it.
type field struct {
	name string
	in   func(*drivers.SNMP) *string
}

func fields() []field {
	return []field{
		{"location", func(s *drivers.SNMP) *string { return &s.Location }},
		{"contact", func(s *drivers.SNMP) *string { return &s.Contact }},
		{"chassis_id", func(s *drivers.SNMP) *string { return &s.ChassisID }},
	}
}

// readSettings reads the fields and the communities through get. It has the communities masked.
func readSettings(call *proxy.Call, get func(name string) any) (settings drivers.SNMP, err error) {
	if settings.Communities, err = readCommunities(call, get("community")); err != nil {
		return settings, err
	}
	for _, f := range fields() {
		if *f.in(&settings), err = readText(f.name, get(f.name)); err != nil {
			return settings, err
		}
	}
	return settings, nil
}

// readWanted is [readSettings] for what is to be set, where a community must not stand for none.
func readWanted(call *proxy.Call, get func(name string) any) (drivers.SNMP, error) {
	given := value.NewDict("community", get("community"))
	for _, f := range fields() {
		given.Set(f.name, get(f.name))
	}
	for name, v := range given.All() {
		if err := configtext.CheckArgument(call.Trace(), value.Str(name), v); err != nil {
			return drivers.SNMP{}, err
		}
	}
	if v := get("community"); v == false || v == "" {
		return drivers.SNMP{}, configtext.CheckSecret("the community", v)
	}
	settings, err := readSettings(call, get)
	for _, c := range settings.Communities {
		err = cmp.Or(err, configtext.CheckSecret("a community", c.Name))
	}
	return settings, err
}

func readText(name string, v any) (string, error) {
	text, ok := v.(string)
	if !ok && v != nil {
		return "", fmt.Errorf("%s must be text, not %s; quote it", name, value.TypeName(v))
	}
	return strings.TrimSpace(text), nil
}

// readCommunities takes a name, a dictionary of names and their details, or a list of either.
func readCommunities(call *proxy.Call, argument any) (communities []drivers.Community, err error) {
	all := &value.Dict{}
	for _, item := range value.ZeroOrMany(argument) {
		switch item := item.(type) {
		case *value.Dict:
			all.Update(item)
		case string:
			all.Set(item, nil)
		default:
			return nil, errors.New("Please specify a community or a list of communities.") //nolint:staticcheck,revive // Salt's words
		}
	}
	for _, name := range all.Keys() {
		if configtext.CheckSecret("a community", name) == nil {
			call.AddSecret(value.Str(name))
		}
	}
	for name, details := range all.All() {
		c, err := readCommunity(name, details)
		if err != nil {
			return nil, err
		}
		communities = append(communities, c)
	}
	return communities, nil
}

// readCommunity follows Salt in taking any mode that it does not know for read-only.
func readCommunity(name, details any) (drivers.Community, error) {
	settings, ok := details.(*value.Dict)
	if !ok && details != nil {
		return drivers.Community{}, fmt.Errorf("a community's details must be a dictionary with mode or acl, not %s", value.TypeName(details))
	}
	text, nameErr := readText("a community", name)
	acl, aclErr := readText("a community's acl", settings.Get("acl"))
	c := drivers.Community{Name: text, Mode: "ro", ACL: acl}
	if slices.Contains([]string{"rw", "read-write", "write"}, strings.ToLower(value.Str(settings.Get("mode")))) {
		c.Mode = "rw"
	}
	return c, errors.Join(nameErr, aclErr)
}
