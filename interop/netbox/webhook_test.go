//go:build interop

package netbox

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/source/netbox/netboxtest"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
	"goproxy/value"
)

const descriptions = `
descriptions:
  netconfig.managed:
    - template_name: salt://descriptions.jinja
`

const descriptionsTemplate = `
{%- for port in pillar.netbox.interfaces if port.description %}
interface {{ port.name }}
   description {{ port.description }}
{%- endfor %}
`

// testWebhook has a daemon that knows its switch, and where that is, only from NetBox.
func (n *netBox) testWebhook(t *testing.T) {
	const secret = "a-secret-for-the-hook"
	ctx, apiPort := harness.Lifetime(t), testkit.FreePort(t)
	sw, err := eos.New(eos.Options{Name: "sw1"})
	testkit.Must(t, err)
	server, err := lab.Serve(sw, nil)
	testkit.Must(t, err)
	defer server.Close()

	s := newSite(t, n.extPillar(netboxtest.Token, withPorts)+
		fmt.Sprintf("roster: netbox\nnetbox: {url: '%s', token: %s, filters: {name: sw1}}", n.url, netboxtest.Token))
	s.write("proxy.d/daemon.conf", fmt.Sprintf(`
api: {listen: '127.0.0.1:%d'}
webhooks:
  netbox: {secret: %s, when: {object_type: dcim.interface}, devices: {payload: "data:device:name"}, function: state.apply, args: [descriptions]}
`, apiPort, secret))
	s.write("pillar/login.sls", fmt.Sprintf("proxy: {username: admin, password: admin, optional_args: {transport: http, port: %d}}", server.Port()))
	s.write("salt/descriptions.sls", descriptions)
	s.write("salt/descriptions.jinja", descriptionsTemplate)
	daemon, err := harness.Start(ctx, t, goproxyBinary(t), "run", "-c", s.dir)
	testkit.Must(t, err)
	testkit.Must(t, daemon.Explain(harness.Await(ctx, func() error {
		if server.Connections() == 0 {
			return errors.Join(daemon.Exited(), errors.New("the daemon has not reached the switch"))
		}
		_, _, err := send(ctx, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/", apiPort), "", "")
		return err
	})))

	hook := n.admin(t, http.MethodPost, "extras/webhooks/",
		fmt.Sprintf(`{"name": "goproxy %d", "payload_url": "http://127.0.0.1:%[1]d/v1/hooks/netbox", "secret": %q}`, apiPort, secret))
	n.admin(t, http.MethodPost, "extras/event-rules/", fmt.Sprintf(`{"name": "goproxy %d", "object_types": ["dcim.interface"], "event_types": ["object_updated"],
		"action_type": "webhook", "action_object_type": "extras.webhook", "action_object_id": %v}`, apiPort, hook.Get("id")))
	port := value.Members(n.admin(t, http.MethodGet, "dcim/interfaces/?device=sw1&name=Ethernet2", "").Get("results"))[0].(*value.Dict)
	for _, text := range []string{fmt.Sprint("first edit ", apiPort), fmt.Sprint("second edit ", apiPort)} {
		n.admin(t, http.MethodPatch, fmt.Sprintf("dcim/interfaces/%v/", port.Get("id")), fmt.Sprintf(`{"description": %q}`, text))
		testkit.Must(t, daemon.Explain(harness.Await(ctx, func() error {
			if !strings.Contains(sw.Running(), "interface Ethernet2\n   description "+text) {
				return fmt.Errorf("the switch lacks %q", text)
			}
			return nil
		})))
	}
	if sw.Commits() != 2 {
		t.Errorf("two edits made %d commits", sw.Commits())
	}
}
