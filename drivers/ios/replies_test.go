package ios

import (
	"context"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"goproxy/drivers"
	"goproxy/drivers/internal/hoptest"
	"goproxy/drivers/internal/sshcli"
	"goproxy/internal/testkit"
)

// parrot gives one reply to every command.
type parrot struct {
	cli
	reply string
}

func (p parrot) Converse(context.Context, string, ...sshcli.Answer) (string, error) {
	return p.reply, nil
}

func (p parrot) Run(context.Context, []drivers.Command, drivers.Encoding) ([]string, error) {
	return []string{p.reply}, nil
}

func (parrot) WriteFile(context.Context, string, string) error { return nil }

func saying(reply string) conn { return conn{cli: parrot{reply: reply}, folder: "flash:"} }

func TestFailuresThatShowOnlyAsText(t *testing.T) {
	ctx := t.Context()
	const restored = "Total number of passes: 1\nRollback Done\n\nThe original configuration has been successfully restored.\n"
	hoptest.Expect(t, saying(restored).Undo(ctx, "a"), "successfully restored")
	hoptest.Expect(t, saying("").Undo(ctx, "a"), "did not report success")
	hoptest.Expect(t, saying("startup-config file open failed (Device or resource busy)\n").Save(ctx), "busy")
	hoptest.Expect(t, saying("hostname a\n").upload(ctx, "flash:a", "hostname a\nend\n"), "differs")
	_, err := saying("Building configuration...\n").Digest(ctx)
	hoptest.Expect(t, err, "not the whole config")
	_, err = saying("hostname a\n").ReadCheckpoint(ctx, "a")
	hoptest.Expect(t, err, "not a whole config")
}

func TestAFailedRollbackQuotesNoSecret(t *testing.T) {
	const report = "!List of Rollback Commands:\nno snmp-server community hunter2 RO\nend\nRollback aborted after 5 passes\n"
	hoptest.Expect(t, saying(report).Undo(t.Context(), "a"), "no snmp-server community <removed> RO", "Rollback aborted")
}

func TestRecordedReplies(t *testing.T) {
	text := []byte(testkit.Recording(t, "ssh/cisco_iosxe-load_config_replace_diff_and_commit.yaml"))
	var sessions map[string]struct {
		Interactions []struct {
			Output string `yaml:"channel_output"`
		}
	}
	testkit.Must(t, yaml.Unmarshal(text, &sessions))
	reply := func(phrase string) string {
		for _, session := range sessions {
			for _, i := range session.Interactions {
				if strings.Contains(i.Output, phrase) {
					return strings.TrimSuffix(i.Output, "csr1000v#")
				}
			}
		}
		t.Fatalf("no reply holds %q", phrase)
		return ""
	}
	hoptest.Expect(t, saying(reply("rollback configlet")).Undo(t.Context(), "a"), "Rollback aborted after 5 passes", "license udi")
	testkit.Must(t, saying(reply("[OK]")).Save(t.Context()))
	_, err := saying(reply("Current configuration")).Digest(t.Context())
	testkit.Must(t, err)
	for _, phrase := range []string{"Destination filename", "Delete filename", "[confirm]"} {
		if question := strings.TrimSpace(reply(phrase)); !fileQuestion().MatchString(question) {
			t.Errorf("%q would get no answer", question)
		}
	}
}
