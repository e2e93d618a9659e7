// Package conformance compares goproxy with recorded results of real Salt.
package conformance

import (
	"testing"

	"goproxy/test/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, nil) }
