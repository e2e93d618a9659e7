package daemon

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/extmods"
	"goproxy/internal/salt/tree"
	"goproxy/internal/source"
)

// Digests has digests of the files that a daemon does not read again for each job.
type Digests struct {
	// Config is read again at a reload.
	Config string `json:"config"`
	// Functions, the users' Starlark and Python, are read only at start-up.
	Functions string `json:"functions"`
}

// DigestsOf returns the digests for a snapshot that has just been read.
func DigestsOf(ctx context.Context, snapshot *source.Snapshot) Digests {
	return Digests{Config: configDigest(snapshot.Config()), Functions: FunctionsDigest(ctx, snapshot)}
}

// configDigest leaves out the files' names, which depend on the working folder.
func configDigest(cfg *config.Config) string {
	digest := sha256.New()
	for _, path := range cfg.Files {
		text, _ := os.ReadFile(path) // one that is gone counts as changed
		fmt.Fprintf(digest, "%q", text)
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// FunctionsDigest returns a hash of every Starlark file, since a module may load any, and of the Python that runs.
func FunctionsDigest(ctx context.Context, snapshot *source.Snapshot) string {
	digest := sha256.New()
	runsPython := snapshot.Config().Python.Interpreter != ""
	writeCode(digest, snapshot.LocalFiles(), snapshot.Config().StateTop, func(name string) bool { return runsPython && extmods.IsInFolder(name) })
	for _, dir := range snapshot.Config().ModuleDirs {
		if files, err := tree.Load(ctx, tree.Roots{{Env: tree.Base, Folders: []string{dir}}}, nil); err == nil {
			writeCode(digest, files, "", func(string) bool { return runsPython })
		}
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

func writeCode(w io.Writer, files *tree.Snapshot, top string, isPythons func(name string) bool) {
	for _, env := range files.EnvsInUse(top) {
		for _, name := range files.Names(env) {
			if strings.HasSuffix(name, extmods.Starlark) || isPythons(name) && !tree.IsLitter(name) {
				file, _ := files.ReadAny(env, name)
				fmt.Fprintf(w, "%q%q%q", env, name, file.Text)
			}
		}
	}
}
