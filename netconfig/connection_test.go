package netconfig_test

import (
	"errors"
	"testing"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/netconfig"
	"goproxy/value"
)

func TestOneAddressAtTwoSitesIsTwoDevices(t *testing.T) {
	options := netconfig.Options{StateDir: t.TempDir(), Timeout: time.Second, QueueTimeout: time.Minute}
	lock := func(proxyURL string) error {
		driver := eos.Driver()
		conn, err := driver.New(drivers.Login{Host: "127.0.0.1", Options: value.NewDict("proxy_url", proxyURL)})
		if err != nil {
			t.Fatal(err)
		}
		handle := netconfig.New(conn, driver.Syntax, options).Begin("", func(string) {})
		t.Cleanup(handle.End)
		return handle.Lock(t.Context())
	}
	if first, second := lock("socks5://127.0.0.1:1"), lock("socks5://127.0.0.1:2"); first != nil || second != nil {
		t.Errorf("each site's switch has its own lock: %v, %v", first, second)
	}
	options.QueueTimeout = 50 * time.Millisecond
	if err := lock("socks5://127.0.0.1:1"); !errors.Is(err, netconfig.ErrBusy) {
		t.Errorf("the same switch is busy: %v", err)
	}
}
