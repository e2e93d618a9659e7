// Package rendertest makes renderers for tests.
package rendertest

import (
	"testing"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/render"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/salt/tree"
	"goproxy/internal/testkit"
	"goproxy/templates"
)

// Renderer renders for the device sw1, and keeps its warnings.
type Renderer struct {
	*render.Renderer
	Warnings []string
}

// New lays out a configuration folder, and returns a renderer over its file roots.
func New(t *testing.T, files salttest.Files) *Renderer {
	t.Helper()
	dir := salttest.Chdir(t, files)
	cfg, err := config.Load(dir, func(string) string { return dir }, nil)
	testkit.Must(t, err)
	snapshot, err := tree.Load(t.Context(), cfg.FileRoots, nil)
	testkit.Must(t, err)
	r := &Renderer{}
	r.Renderer = &render.Renderer{
		Config: cfg, Files: snapshot, Templates: templates.NewRenderer(), ID: "sw1",
		Warn: func(at templates.Position, message string) { r.Warnings = append(r.Warnings, at.String()+": "+message) },
	}
	return r
}
