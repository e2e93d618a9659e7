package job

import (
	"strings"
	"testing"

	"goproxy/value"
)

func TestALargeResultIsStoredSmallAndComesBackWhole(t *testing.T) {
	table := value.NewList()
	for n := range largeReturn / 2 {
		table.Append(value.NewDict("interface", "Ethernet1", "vlan", n))
	}
	var read DeviceResult
	detail := DeviceResult{Return: table}.detail()
	must(t, read.readDetail(detail))
	if whole := value.Repr(table); value.Repr(read.Return) != whole || len(detail) > len(whole)/4 {
		t.Errorf("%d bytes were stored of %d, and read as %.100s", len(detail), len(whole), value.Repr(read.Return))
	}
	if err := read.readDetail(strings.Replace(detail, `"return_gzip":"`, `"return_gzip":"AAAA`, 1)); err == nil {
		t.Error("damage went unnoticed")
	}
}
