// Package cluster tests daemons that share devices through NATS, and what must outlive a restart.
package cluster

import (
	"testing"

	"goproxy/test/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, nil) }
