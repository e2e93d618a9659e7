// Package minion tests the daemon as a minion of a Salt master.
package minion

import (
	"testing"

	"goproxy/test/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, nil) }
