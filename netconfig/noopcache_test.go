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

func TestAJobThatRemembersDoesNotQueueForALostDevice(t *testing.T) {
	driver := eos.Driver()
	conn, err := driver.New(drivers.Login{Host: "127.0.0.1", Options: value.NewDict("port", 1)})
	must(t, err)
	device := netconfig.New(conn, driver.Syntax, netconfig.Options{StateDir: t.TempDir(), Timeout: time.Second, QueueTimeout: 50 * time.Millisecond})
	stuck, next := device.Begin("", func(string) {}), device.Begin("", func(string) {})
	defer stuck.End()
	must(t, stuck.Lock(t.Context()))
	next.UseNoopCache()
	next.Lose(drivers.ErrLogin)
	_, previewErr := next.Preview(t.Context(), netconfig.Change{Text: "vlan 10"})
	_, applyErr := next.Apply(t.Context(), netconfig.Change{Text: "vlan 10"})
	if !errors.Is(previewErr, drivers.ErrLogin) || !errors.Is(applyErr, drivers.ErrLogin) {
		t.Errorf("got %v and %v, want why the device is lost", previewErr, applyErr)
	}
}
