package net

import (
	"context"

	"goproxy/internal/salt/tree"
	"goproxy/proxy"
)

// open returns the file that a URL or an absolute path names.
func open(_ context.Context, job *proxy.Job, saltenv, url string) (tree.File, error) {
	return job.Renderer().Files.Open(saltenv, url)
}
