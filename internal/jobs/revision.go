package jobs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goproxy/internal/salt/config"
)

// Revision returns the commit that is checked out in each git repository that
// holds one of the roots, or "". It needs no git, and does not look for edits
// that are not committed.
func Revision(cfg *config.Config) string {
	var commits []string
	for _, root := range slices.Concat(cfg.FileRoots, cfg.PillarRoots) {
		for _, folder := range root.Folders {
			if commit := head(gitDir(folder)); commit != "" && !slices.Contains(commits, commit) {
				commits = append(commits, commit)
			}
		}
	}
	return strings.Join(commits, ",")
}

// gitDir returns the folder in which git keeps the state of the work tree that dir is in, or "".
func gitDir(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(filepath.Join(dir, ".git")); err == nil && info.IsDir() {
			return filepath.Join(dir, ".git")
		}
		if elsewhere, ok := strings.CutPrefix(readText(dir, ".git"), "gitdir: "); ok { // a linked work tree, or a submodule
			return from(dir, elsewhere)
		}
	}
	return ""
}

func head(dir string) string {
	if dir == "" {
		return ""
	}
	head := readText(dir, "HEAD")
	ref, onBranch := strings.CutPrefix(head, "ref: ")
	if !onBranch {
		return head
	}
	dir = from(dir, readText(dir, "commondir"))
	if commit := readText(dir, ref); commit != "" {
		return commit
	}
	for line := range strings.SplitSeq(readText(dir, "packed-refs"), "\n") {
		if commit, found := strings.CutSuffix(line, " "+ref); found {
			return commit
		}
	}
	return ""
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// readText returns a file's text, or "" if it cannot be read.
func readText(dir, name string) string {
	text, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSpace(string(text))
}
