package junos

import (
	"testing"

	"goproxy/drivers/internal/netconf"
)

func TestAFaultsPlaceKeepsItsSecret(t *testing.T) {
	for fault, want := range map[netconf.Fault]string{
		{Path: "[edit snmp community hush]", Message: "not defined", Element: "view all"}: "[edit snmp community <removed>] not defined: 'view all'",
		{Path: "[edit snmp]", Message: "not defined", Element: "community hush"}:          "[edit snmp] not defined: 'community <removed>'",
	} {
		if got := sanitized(fault).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
