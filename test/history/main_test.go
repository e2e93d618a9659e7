// Package history tests the backup command: reading stored configs, and going back to one.
package history

import (
	"testing"

	"goproxy/test/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, nil) }
