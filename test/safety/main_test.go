// Package safety tests that no fault, signal or overlap loses, doubles or halves a change.
package safety

import (
	"testing"

	"goproxy/test/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, map[string]func(){"goproxy-storm": storm}) }
