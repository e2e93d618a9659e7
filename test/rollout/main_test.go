// Package rollout tests plans and roll-outs on a lab fabric.
package rollout

import (
	"testing"

	"goproxy/test/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, nil) }
