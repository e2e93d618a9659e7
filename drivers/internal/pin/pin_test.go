package pin_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"goproxy/drivers"
	"goproxy/drivers/internal/hoptest"
	"goproxy/drivers/internal/options"
	"goproxy/drivers/internal/pin"
	"goproxy/internal/testkit"
	"goproxy/value"
)

func read(fingerprint any, stateDir, address string) (pin.Pin, error) {
	opts := options.Of(drivers.Login{Options: value.NewDict("fingerprint", fingerprint), StateDir: stateDir})
	return pin.Read(opts, "fingerprint", pin.Certificate, address), opts.Err()
}

func TestSpellings(t *testing.T) {
	ours, other := []byte("ours"), []byte("other")
	sum, colons := sha256.Sum256(ours), pin.Certificate.Fingerprint(ours)
	for _, text := range []string{
		colons, strings.ToLower(colons), "SHA256 Fingerprint=" + colons, " sha256:" + colons + "\n", "SHA-256 " + colons,
		fmt.Sprintf("%x", sum), fmt.Sprintf("% X", sum), pin.HostKey.Fingerprint(ours), pin.HostKey.Fingerprint(ours) + "=",
	} {
		p, err := read(text, "", "sw1:443")
		testkit.Must(t, err)
		testkit.Must(t, p.Check(ours))
		hoptest.Expect(t, p.Check(other), colons, pin.Certificate.Fingerprint(other))
	}
	for fingerprint, want := range map[any]string{
		colons[:59]: "SHA-256", colons + ":00": "SHA-256", "first use": "first-use", "sha256": "SHA-256", "first-use": "state folder",
		1234: "put it in quotes", 1e63: "put it in quotes", true: "put it in quotes",
	} {
		_, err := read(fingerprint, "", "sw1:443")
		hoptest.Expect(t, err, want)
	}
}

func TestFirstUse(t *testing.T) {
	dir := t.TempDir()
	check := func(address, certificate string) error {
		p, _ := read("first-use", dir, address)
		return p.Check([]byte(certificate))
	}
	testkit.Must(t, check("[::1]:443", "old"))
	testkit.Must(t, check("[::1]:443", "old"))
	testkit.Must(t, check("[::1]:444", "new"))
	err := check("[::1]:443", "new")
	hoptest.Expect(t, err, pin.Certificate.Fingerprint([]byte("old")), pin.Certificate.Fingerprint([]byte("new")))

	_, path, _ := strings.Cut(err.Error(), "delete ")
	testkit.Must(t, os.Truncate(path, 0))
	hoptest.Expect(t, check("[::1]:443", "new"), path, "damaged")
	testkit.Must(t, os.Remove(path))
	testkit.Must(t, check("[::1]:443", "new"))

	var (
		racers  sync.WaitGroup
		winners atomic.Int64
	)
	for i := range 16 {
		racers.Go(func() {
			if check("sw2:443", fmt.Sprint(i)) == nil {
				winners.Add(1)
			}
		})
	}
	if racers.Wait(); winners.Load() != 1 {
		t.Errorf("%d certificates were each taken for the first", winners.Load())
	}
}
