// Package script runs the stories in testdata/script through the real binary.
package script

import (
	"testing"

	"goproxy/test/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, nil) }
