package eos_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
)

func TestErrorEnvelope(t *testing.T) {
	r := newBench(t, eos.Options{}).try("json", "configure;vlan 4090 name X;end")
	check(t, "reply", r.Body, `{"jsonrpc":"2.0","id":"1","error":{"code":1002,"message":"CLI command 3 of 4 'vlan 4090 name X' failed: invalid command",`+
		`"data":[{},{},{"errors":["Invalid input (at token 2: 'name'); the simulator does not know this command"]}]}}`+"\n")
}

func TestMalformedRequests(t *testing.T) {
	b := newBench(t, eos.Options{})
	const call = `{"jsonrpc":"2.0","method":"runCmds","params":`
	for body, code := range map[string]int{
		`{`:                                -32700,
		`[]`:                               -32600,
		`{"jsonrpc":"2.0","method":"x"}`:   -32601,
		call + `{"version":1,"cmds":[5]}}`: -32602,
		call + `{"cmds":[]}}`:              -32602,
		call + `{"version":1,"cmds":[],"format":"xml"}}`:     -32602,
		call + `{"version":1,"cmds":["enable\nconfigure"]}}`: 1002,
	} {
		check(t, body, b.post(t.Context(), "/command-api", body).Error.Code, code)
	}
}

func TestEnable(t *testing.T) {
	b := newBench(t, eos.Options{EnablePassword: "right"})
	enable := func(password string) response {
		return b.send(object{"cmds": []any{object{"cmd": "enable", "input": password}, "configure"}})
	}
	check(t, "right password", len(enable("right").Result), 2)
	check(t, "wrong password", enable("wrong").Error.Message, "CLI command 1 of 2 'enable (input=wrong)' failed: could not run command")
	check(t, "next request", b.send(object{"cmds": []string{"show version", "show running-config"}}).Error.Code, 1002)
}

func TestFormatsAndOptions(t *testing.T) {
	b := newBench(t, eos.Options{NoDigest: true})
	check(t, "pipe in JSON", b.try("json", "show version | include Serial").Error.Code, 1003)
	check(t, "diff in JSON", b.try("json", "configure session a;show session-config diffs").Error.Code, 1003)
	b.refuses("show running-config digest", 1002, "digest")
	b.refuses("sh ver", 1002, "'sh'")
	b.send(object{"autoComplete": true, "cmds": []string{"en", "conf t", "int et1", "desc short"}})
	check(t, "abbreviated", b.runs("   description short"), true)
	b.send(object{"stopOnError": false, "cmds": []any{"enable", "configure", "nonsense", object{"cmd": "banner login", "input": " a\n! b\n"}}})
	check(t, "after an error", b.runs("banner login\n a\n! b\nEOF"), true)
	check(t, "warning", fmt.Sprint(b.last("json", "configure;interface Ethernet1;switchport access vlan 3999")["warnings"]),
		"[Access VLAN does not exist. Creating vlan 3999]")
}

func TestShowCommands(t *testing.T) {
	b := newBench(t, eos.Options{Release: eos.Release431})
	digest := b.run("show running-config digest")
	b.run("configure;dns domain example.net;vlan 5;name web;interface Ethernet2;switchport access vlan 5;shutdown")
	check(t, "same digest", b.run("show running-config digest") == digest, false)
	for command, want := range map[string]string{
		"show version":                              "Software image version: 4.31.6M\n",
		"show hostname":                             "FQDN:     sw1.example.net\n",
		"show clock":                                "Tue Nov 14 22:13:20 2023\n",
		"show interfaces":                           "Ethernet2 is administratively down",
		"show vlan | include web":                   "active    Ethernet2\n",
		"show running-config":                       "! Command: show running-config\n! device: sw1 (",
		"show running-config sanitized":             "secret sha512 <removed>\n",
		"show running-config diffs":                 "+dns domain example.net\n",
		"show running-config all section Ethernet1": "interface Ethernet1\n   no shutdown\n",
		"show startup-config":                       "! Startup-config last modified at ",
	} {
		if got := b.run(command); !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", command, want, got)
		}
	}
	check(t, "section", b.run("show running-config section 192.0.2"), "interface Management1\n   ip address 192.0.2.10/24\n")
}

func TestLogins(t *testing.T) {
	b := newBench(t, eos.Options{Username: "ops", Password: "pw"})
	status := func(user, password string) int {
		b.user, b.password = user, password
		return b.try("json", "show version").Status
	}
	check(t, "unknown user", status("admin", "pw"), http.StatusUnauthorized)
	check(t, "wrong password", status("ops", "admin"), http.StatusUnauthorized)
	check(t, "right password", status("ops", "pw"), http.StatusOK)
	b.run("configure;username ops secret changed")
	check(t, "old password", status("ops", "pw"), http.StatusUnauthorized)
	check(t, "new password", status("ops", "changed"), http.StatusOK)

	check(t, "no cookie", status("", ""), http.StatusUnauthorized)
	for _, end := range []func(){func() { b.post(t.Context(), "/logout", "") }, func() { b.wait(24 * time.Hour) }} {
		b.post(t.Context(), "/login", `{"username":"ops","password":"changed"}`)
		check(t, "cookie", status("", ""), http.StatusOK)
		end()
		check(t, "spent cookie", status("", ""), http.StatusUnauthorized)
	}
}

func TestHeadChecksALogin(t *testing.T) {
	b := newBench(t, eos.Options{})
	for password, want := range map[string]int{"admin": http.StatusOK, "wrong": http.StatusUnauthorized} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodHead, "/command-api", nil)
		request.SetBasicAuth("admin", password)
		reply := httptest.NewRecorder()
		b.server.Config.Handler.ServeHTTP(reply, request)
		check(t, password, reply.Code, want)
	}
}

func TestCommitCutsAccessUntilTheTimerReverts(t *testing.T) {
	const dropped = 0
	for change, want := range map[string]int{
		"rollback clean-config":                                                            dropped,
		"no management api http-commands":                                                  dropped,
		"management api http-commands;shutdown":                                            dropped,
		"management api http-commands;no protocol http":                                    dropped,
		"interface Management1;shutdown":                                                   dropped,
		"interface Management1;no ip address":                                              dropped,
		"interface Management1;ip address 192.0.2.11/24":                                   dropped,
		"interface Management1;vrf MGMT":                                                   dropped,
		"no username admin":                                                                http.StatusUnauthorized,
		"management api http-commands;no protocol https":                                   http.StatusOK,
		"interface Management1;vrf MGMT;management api http-commands;vrf MGMT;no shutdown": http.StatusOK,
	} {
		b := newBench(t, eos.Options{CutDelay: 5 * time.Second})
		b.run("configure session a;" + change + ";commit timer 00:01:00")
		check(t, change+", at once", b.try("json", "show version").Status, http.StatusOK)
		b.wait(5 * time.Second)
		check(t, change, b.try("json", "show version").Status, want)
		b.wait(time.Minute)
		check(t, change+", reverted", b.try("json", "show version").Status, http.StatusOK)
	}
}

func TestFaults(t *testing.T) {
	const body = `{"jsonrpc":"2.0","method":"runCmds","params":{"version":1,"cmds":["enable","configure","hostname new"]}}`
	for kind, status := range map[fault.Kind]int{fault.Drop: 0, fault.Hang: 0, fault.Garble: 200, fault.HTTPStatus: 504} {
		for _, after := range []bool{false, true} {
			b := newBench(t, eos.Options{})
			ctx, giveUp := context.WithCancel(t.Context())
			b.Inject(func(r fault.Request) fault.Fault {
				check(t, "request", fmt.Sprint(r), "{1 [enable configure hostname new]}")
				if kind == fault.Hang {
					giveUp()
				}
				return fault.Fault{Kind: kind, After: after, Status: 504}
			})
			r := b.post(ctx, "/command-api", body)
			giveUp()
			b.server.Close()
			what := fmt.Sprint("fault ", kind, ", after ", after)
			check(t, what, r.Status, status)
			check(t, what+", results", len(r.Result), 0)
			check(t, what+", acted", b.runs("hostname new"), after)
			check(t, what+", requests", b.Requests(), 1)
		}
	}
}

func TestReject(t *testing.T) {
	b := newBench(t, eos.Options{})
	b.Reject(func(command string) bool { return strings.HasSuffix(command, "abort") })
	b.refuses("configure session a;abort", 1005, "permission to run command denied")
	b.Reject(nil)
	b.run("configure session a abort")
}
