package cmdline_test

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"goproxy/internal/salt/cmdline"
	"goproxy/value"
)

func parsed(t *testing.T, words ...string) string {
	t.Helper()
	args, err := cmdline.Parse(words)
	if err != nil {
		t.Fatalf("%q: %v", words, err)
	}
	return value.Repr(value.NewList(args.Positional...)) + " " + value.Repr(args.Keywords)
}

func TestWordsAreReadAsSaltReadsThem(t *testing.T) {
	recorded, err := os.ReadFile("testdata/words.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(recorded)) {
		var row struct{ Word, Want string }
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		if got := parsed(t, row.Word); got != row.Want {
			t.Errorf("%q: got %s, want %s", row.Word, got, row.Want)
		}
	}
}

func TestTheLastOfARepeatedKeywordWins(t *testing.T) {
	if got, want := parsed(t, "test=False", "ntp", "test=True", "10"), "['ntp', 10] {'test': True}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestErrorsGiveThePositionAndNotTheWord(t *testing.T) {
	_, err := cmdline.Parse([]string{"ntp", "password=s3cret\xff"})
	if err == nil || err.Error() != "argument 2 is not valid UTF-8" {
		t.Errorf("got %v", err)
	}
	deep := strings.Repeat("[", 2*value.MaxDepth) + "s3cret" + strings.Repeat("]", 2*value.MaxDepth)
	_, err = cmdline.Parse([]string{"pillar=" + deep})
	if !errors.As(err, new(*value.LimitError)) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v, want a limit", err)
	}
}
