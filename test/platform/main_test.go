// Package platform runs one suite against every driver and its simulator.
package platform

import (
	"testing"

	"goproxy/test/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, nil) }
