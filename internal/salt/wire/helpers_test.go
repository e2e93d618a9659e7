package wire

import (
	_ "embed"
	"encoding/hex"
	"encoding/json"
	"flag"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may name another
	os.Exit(m.Run())
}

//go:embed testdata/salt.json
var saltJSON []byte

// recording is what testdata/record.py has had Salt do.
type recording struct {
	Values []struct {
		Sent, Signed hexBytes
		Repr         string
	}
	Keys   []keyPair
	Secret string
	Sealed []struct {
		Text, Nonce string
		Hex         hexBytes
	}
}

type keyPair struct {
	Private, Public, Finger string
	Token                   hexBytes
	// Mirrored is set if the token is the modulus less the plain signature.
	Mirrored bool
}

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

func recorded(t testing.TB) (r recording) {
	t.Helper()
	must(t, json.Unmarshal(saltJSON, &r))
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func checkError(t *testing.T, what string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got the error %v, want one with %q", what, err, want)
	}
}

// checkMemory fails if reading some input takes memory out of proportion to it.
func checkMemory(t *testing.T, input []byte, read func()) {
	t.Helper()
	const fixed, perByte = 1 << 20, 1024
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	read()
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; taken > uint64(fixed+perByte*len(input)) {
		t.Errorf("%d bytes of input took %d of memory", len(input), taken)
	}
}
