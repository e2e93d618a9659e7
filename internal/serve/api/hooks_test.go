package api

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"goproxy/internal/daemon"
)

const hooks = `webhooks:
  signed:
    secret: ` + hookSecret + `
    function: test.arg
    devices: {payload: "data:name"}
    kwargs: {value: {payload: "data:value"}}
    when: {event: [created, updated]}
  vlan:
    token: ` + hookSecret + `
    function: state.apply
    args: [{payload: sls}]
    kwargs: {pillar: {vlan: {payload: vid}}}
    pillar: {site: {payload: site}}
`

func sign(algorithm func() hash.Hash, secret, body string) string {
	mac := hmac.New(algorithm, []byte(secret))
	mac.Write([]byte(body))
	return hex.EncodeToString(mac.Sum(nil))
}

func TestHookCredentials(t *testing.T) {
	t.Parallel()
	r := newRig(t).start("api: {listen: '127.0.0.1:0'}\n" + hooks)
	const body, fire = `{"event": "updated", "data": {"name": "sw2", "value": 1}}`, "POST /v1/hooks/signed"
	signatures := func(secret string) [][]string {
		return [][]string{
			{"X-Hook-Signature", sign(sha512.New, secret, body)},
			{"X-Hub-Signature-256", "sha256=" + sign(sha256.New, secret, body)},
			{"X-Gitea-Signature", sign(sha256.New, secret, body)},
		}
	}
	r.expect(http.StatusAccepted, `"devices":["sw2"]`, fire, body, signatures(hookSecret)[0]...)
	for _, header := range signatures(hookSecret) {
		r.expect(http.StatusOK, "has started a job already", fire, body, header...)
		r.expect(http.StatusUnauthorized, "", fire, body+" ", header...)
		r.expect(http.StatusUnauthorized, "", fire, body, header[0], header[1][:len(header[1])-2])
		r.expect(http.StatusUnauthorized, "", "POST /v1/hooks/other", body, header...)
	}
	for _, header := range append(signatures(""), bearer(hookSecret), nil) {
		r.expect(http.StatusUnauthorized, "", fire, body, header...)
		r.expect(http.StatusUnauthorized, "", "GET /v1/devices", "", header...)
	}
	for _, header := range signatures("") {
		r.expect(http.StatusUnauthorized, "", "POST /v1/hooks/vlan", body, header...)
	}
	r.expect(http.StatusRequestEntityTooLarge, "", fire, strings.Repeat(" ", MaxPayload+1))
	if n := r.jobCount(); n != 1 {
		t.Errorf("%d jobs ran", n)
	}
}

func TestHookPayloadIsData(t *testing.T) {
	t.Parallel()
	r := newRig(t).start(withTokens + hooks)
	fire := func(status int, text, event, name, argument string) answer {
		t.Helper()
		body := fmt.Sprintf(`{"event": %q, "data": {"name": %s, "value": %s}}`, event, name, argument)
		return r.expect(status, text, "POST /v1/hooks/signed", body, "X-Hook-Signature", sign(sha512.New, hookSecret, body))
	}
	for _, name := range []string{`"*"`, `"sw1 or sw2"`, `"sw1,sw2"`, `"L@sw1"`, `"sw?"`, `""`, `null`, `[]`, `["*"]`, `{"sw1": 1}`} {
		fire(http.StatusUnprocessableEntity, "no device matched", "updated", name, "1")
	}
	fire(http.StatusOK, "ignored", "deleted", `"sw1"`, "1")
	for _, body := range []string{
		`{"sls": "", "vid": 5, "site": "ams"}`, `{"sls": null, "vid": 5, "site": "ams"}`, `{"sls": false, "vid": 5, "site": "ams"}`,
		`{"sls": "snmp", "site": "ams"}`, `{"sls": "snmp", "vid": 5, "site": "a*"}`, `[]`,
	} {
		r.expect(http.StatusUnprocessableEntity, "", "POST /v1/hooks/vlan", body, bearer(hookSecret)...)
	}
	for _, argument := range []string{`"a\nshutdown"`, `"a\r"`, `"\u2028"`, `"a\u0085b"`, `[1, ["a\nb"]]`, `{"a": {"b": "\n"}}`, `{"a\nb": 1}`} {
		fire(http.StatusUnprocessableEntity, "its data:value holds a line break", "updated", `"sw1"`, argument)
	}
	if n := r.jobCount(); n != 0 {
		t.Errorf("%d jobs ran", n)
	}
	for _, argument := range []string{`"{{ 6 * 7 }}"`, `"test=True"`, `"{a: 010}"`, `{"payload":"event"}`, `{"test":true}`, "0", "false"} {
		job := r.ended(fire(http.StatusAccepted, `["sw1","sw2"]`, "created", `["sw1", "sw2", "sw9"]`, argument), writeToken)
		if !strings.Contains(job.body, `"kwargs":{"value":`+argument+"}") || !strings.Contains(job.body, `"user":"hook:signed","test":false`) {
			t.Errorf("%s became %s", argument, job.body)
		}
	}
}

func TestOverlappingHooksAllComplete(t *testing.T) {
	t.Parallel()
	r := newRig(t).start(withTokens + hooks)
	headers := [][]string{bearer(hookSecret), {"Authorization", "Token " + hookSecret}, {"Authorization", hookSecret}, {"X-Gitlab-Token", hookSecret}}
	var senders sync.WaitGroup
	for i, header := range headers {
		senders.Go(func() {
			body := fmt.Sprintf(`{"sls": "snmp", "vid": %d, "site": "ams"}`, 100*(i+1))
			r.ended(r.expect(http.StatusAccepted, `"devices":["sw1"]`, "POST /v1/hooks/vlan", body, header...), writeToken)
		})
	}
	senders.Wait()
	if running := r.sw.Running(); r.sw.Commits() != len(headers) || !strings.Contains(running, "vlan 100,200,300,400\n") {
		t.Errorf("after %d commits:\n%s", r.sw.Commits(), running)
	}
}

func TestHookAsksADeviceWhoseGrainsAreUnknown(t *testing.T) {
	t.Parallel()
	r := newRig(t).start(withTokens + `webhooks:
  site: {token: ` + hookSecret + `, function: state.apply, target: 'sw1 and G@model:*', pillar: {site: {payload: site}}}
  name: {token: ` + hookSecret + `, function: test.ping, grains: {hostname: {payload: name}}}
`)
	forgetGrains := func() {
		must(t, os.RemoveAll(filepath.Join(r.Service.Runtime().Snapshot().Config().StateDir, "grains")))
	}
	forgetGrains()
	r.expect(http.StatusUnprocessableEntity, "no device matched", "POST /v1/hooks/site", `{"site": "fra"}`, bearer(hookSecret)...)
	forgetGrains()
	r.expect(http.StatusAccepted, `"devices":["sw1"]`, "POST /v1/hooks/site", `{"site": "ams"}`, bearer(hookSecret)...)
	forgetGrains()
	r.expect(http.StatusAccepted, `"devices":["sw1"]`, "POST /v1/hooks/name", `{"name": "sw1"}`, bearer(hookSecret)...)
}

func TestRepeatedDeliveryRunsOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t).start(withTokens + "webhooks: {ping: {token: " + hookSecret + ", function: test.ping, devices: sw2}}")
	const fire = "POST /v1/hooks/ping"
	names := []string{"X-GitHub-Delivery", "X-Gitea-Delivery", "X-Gitlab-Event-UUID", "Idempotency-Key"}
	for _, name := range names {
		header := append(bearer(hookSecret), name, "id of "+name)
		var senders sync.WaitGroup
		for range 3 {
			senders.Go(func() { r.request(fire, "{}", header...) })
		}
		senders.Wait()
		other := r.expect(http.StatusAccepted, "", fire, `{"another": "event"}`, header...)
		must(t, r.Reload(t.Context()))
		r.expect(http.StatusOK, fmt.Sprint(other.field("jid")), fire, `{"another": "event"}`, header...)
		r.expect(http.StatusUnauthorized, "", fire, "{}", header[2:]...)
	}
	if n := r.jobCount(); n != 2*len(names) {
		t.Errorf("%d jobs ran", n)
	}
}

func TestGitHubsFormAndPing(t *testing.T) {
	t.Parallel()
	r := newRig(t).start(withTokens + "webhooks: {push: {secret: " + hookSecret + ", function: test.arg, devices: sw2, args: [{payload: ref}]}}")
	const payload, fire = `{"ref": "a+b &é=%"}`, "POST /v1/hooks/push"
	from := func(event, signed string) []string {
		return []string{"Content-Type", "application/x-www-form-urlencoded", "X-GitHub-Event", event, "X-Hub-Signature-256", "sha256=" + sign(sha256.New, hookSecret, signed)}
	}
	form := url.Values{"payload": {payload}}.Encode()
	r.expect(http.StatusOK, "a ping starts no job", fire, form, from("ping", form)...)
	r.expect(http.StatusUnauthorized, "", fire, form, from("ping", "")...)
	r.expect(http.StatusUnauthorized, "", fire, form, from("push", payload)...)
	r.expect(http.StatusBadRequest, "as a form", fire, "payload=%zz", from("push", "payload=%zz")...)
	if n := r.jobCount(); n != 0 {
		t.Errorf("%d jobs ran", n)
	}
	for _, body := range []string{form, payload} {
		job := r.ended(r.expect(http.StatusAccepted, "", fire, body, from("push", body)...), writeToken)
		if !strings.Contains(job.body, `"args":["a+b &é=%"]`) {
			t.Errorf("%s became %s", body, job.body)
		}
	}
}

func TestNetBoxsPayloadMeetsTheDocumentedCondition(t *testing.T) {
	t.Parallel()
	docs, err := os.ReadFile("../../../docs/api.md")
	must(t, err)
	const call = "token: " + hookSecret + ", function: test.ping, devices: sw2, "
	r := newRig(t).start(withTokens + "webhooks:\n  new: {" + call + string(regexp.MustCompile(`when: \{.*\}`).Find(docs)) + "}\n" +
		"  old: {" + call + "when: {model: interface}}\n")
	problems := make(chan string, 8)
	defer r.Service.Observe(func(e daemon.Event) {
		if strings.Contains(e.Error, "webhook") {
			problems <- e.Error
		}
	})()
	const payload = `{"event": "updated", "object_type": "dcim.%s", "data": {"name": "Ethernet1", "device": {"name": "sw2"}}}`
	r.expect(http.StatusAccepted, "", "POST /v1/hooks/new", fmt.Sprintf(payload, "interface"), bearer(hookSecret)...)
	r.expect(http.StatusOK, "ignored", "POST /v1/hooks/new", fmt.Sprintf(payload, "cable"), bearer(hookSecret)...)
	r.expect(http.StatusOK, "ignored", "POST /v1/hooks/old", fmt.Sprintf(payload, "interface"), bearer(hookSecret)...)
	if len(problems) != 1 || <-problems != "the webhook old started no job: the payload does not meet the condition on model: it has no such path" {
		t.Error("only the path that is missing should be reported")
	}
}
