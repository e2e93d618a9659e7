// Package sources tests the program with files, pillar and inventories from outside the roots.
package sources

import (
	"testing"

	"goproxy/test/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, nil) }
