package cmdpillar

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"goproxy/internal/testkit"
)

func output(t *testing.T, c command, id string) (string, error) {
	words, err := c.wordsFor(id)
	if err != nil {
		return "", err
	}
	raw, err := run(t.Context(), t.TempDir(), id, words, time.Minute)
	return string(raw), err
}

func TestAnIDStaysOneWord(t *testing.T) {
	ids := []string{"sw1.ams", "a;b", "a'b", `a"b`, "$HOME", "`id`", `a\`, "[a-z]", "#", "~", "%s", "a>b", "{a}"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 15 {
		id := []byte("x")
		for range 6 {
			id = append(id, "'\"\\$`;&|(){}a%s"[random.IntN(15)])
		}
		ids = append(ids, string(id))
	}
	const text = `printf '<%b>' \' && printf '[%-1s]' %s 'it"s %s' "it's \"%s\"" x%s%s`
	for _, id := range ids {
		want := strings.ReplaceAll(`[ID][it"s ID][it's "ID"][xIDID]`, "ID", id)
		withShell, err := shellCommand(shell, text)
		testkit.Must(t, err)
		if got, err := output(t, withShell, id); got != "<'>"+want || err != nil {
			t.Errorf("with a shell, %q gave %s, %v", id, got, err)
		}
		without, err := splitCommand(text[strings.Index(text, "&& ")+3:])
		testkit.Must(t, err)
		if got, err := output(t, without, id); got != want || err != nil {
			t.Errorf("without a shell, %q gave %s, %v", id, got, err)
		}
	}
}

func TestIDsThatCannotStayAWordAreRefused(t *testing.T) {
	for _, c := range []struct{ text, id, want string }{
		{"cat data/%s/p.yml", "..", "another folder"},
		{"cat data/%s.yml", "../x", "another folder"},
		{"tool %s", "-x", "option"},
		{"tool '%s'", "/etc/x", "a path"},
		{"sh -c 'tool %s'", "a;b", "nests"},
		{`echo "$(tool '%s')"`, "a'b", "nests"},
		{`echo "$(tool '%s')"`, "sw1", ""},
		{"tool --id=%s", "-x", ""},
	} {
		command, err := shellCommand(shell, c.text)
		testkit.Must(t, err)
		if _, err := command.wordsFor(c.id); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: %v", c.text, c.id, err)
		}
	}
}

func TestAHostWithoutAShell(t *testing.T) {
	none := filepath.Join(t.TempDir(), "sh")
	c, err := shellCommand(none, "echo 'id: %s'")
	testkit.Must(t, err)
	if got, err := output(t, c, "sw1"); got != "id: sw1\n" || err != nil {
		t.Error(got, err)
	}
	for _, text := range []string{"a | b", "A=1 b", "cat *.yml", "echo $X"} {
		if _, err := shellCommand(none, text); err == nil || !strings.Contains(err.Error(), "needs a shell") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestFailuresShowNoCredential(t *testing.T) {
	for want, words := range map[string][]string{
		"exit status 3": {shell, "-c", "echo a: 1; echo hunter2 >&2; exit 3"},
		"killed":        {shell, "-c", "echo a: 1; kill -9 $$"},
		"not found":     {"TOKEN=hunter2", "tool"},
		"no such file":  {"./hunter2"},
		"size in bytes": {"yes", "hunter2"},
	} {
		if got, err := run(t.Context(), t.TempDir(), "", words, time.Minute); got != nil || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", words, err)
		}
	}
}

func TestChildrenEndWithTheCommand(t *testing.T) {
	// The child holds a pipe open, whose reader sees the end when the child has gone.
	dir := t.TempDir()
	testkit.Must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	pipe, err := os.OpenFile(filepath.Join(dir, "pipe"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	testkit.Must(t, err)
	defer pipe.Close()
	_, err = run(t.Context(), dir, "", []string{shell, "-c", "sleep 600 3>pipe & echo a: 1; wait"}, 300*time.Millisecond)
	if err == nil || !strings.Contains(err.Error(), "limit of 300ms") {
		t.Error(err)
	}
	testkit.WaitFor(t, func() bool { _, err = pipe.Read(make([]byte, 1)); return !errors.Is(err, syscall.EAGAIN) }, func() any { return err })
}
