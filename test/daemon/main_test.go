// Package daemon tests `goproxy run`, and commands that it serves.
package daemon

import (
	"testing"

	"goproxy/test/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, nil) }
