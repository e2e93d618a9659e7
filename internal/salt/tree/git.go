package tree

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goproxy/internal/fileio"
	"goproxy/value"
)

// commitsOf returns the commit that is checked out in each repository. It needs no git.
func commitsOf(repositories []string) string {
	commits := slices.DeleteFunc(value.Map(repositories, head), func(commit string) bool { return commit == "" })
	return strings.Join(value.Unique(commits), ",")
}

// gitWork is a git command that has not finished with a work tree.
type gitWork struct {
	until time.Time // after which waiting for it is of no use
	err   error
}

// gitAtWork returns the first sign that one of the work trees is between two revisions.
func gitAtWork(repositories []string) (gitWork, bool) {
	const finishRebase = "a rebase is under way; finish it, or run 'git rebase --abort'"
	for _, dir := range repositories {
		for _, sign := range []struct {
			name, holds, meaning string
			wait                 time.Duration
		}{
			{"index.lock", "", "git is at work; if no git command is running, check the tree with 'git status' and delete that file", MaxWait},
			{"rebase-merge", "", finishRebase, MaxWait},
			{"rebase-apply", "", finishRebase, MaxWait},
			// A merge without conflicts has left a whole tree, committed or not. One with them waits for a person, unless a script aborts it.
			{"MERGE_MSG", "Conflicts:", "a merge has stopped at conflicts; resolve them and commit, or abort it", 2 * time.Second},
		} {
			path := filepath.Join(dir, sign.name)
			if info, err := os.Lstat(path); err == nil && (sign.holds == "" || strings.Contains(readText(dir, sign.name), sign.holds)) {
				return gitWork{info.ModTime().Add(sign.wait), fmt.Errorf("%w: %s says that %s", ErrChanging, ShortPathHere(path), sign.meaning)}, true
			}
		}
	}
	return gitWork{}, false
}

// gitDir returns the folder in which git keeps the state of the work tree that dir is in, or "".
func gitDir(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		info, err := os.Stat(filepath.Join(dir, ".git"))
		if err != nil {
			continue
		}
		if info.IsDir() {
			return filepath.Join(dir, ".git")
		}
		if elsewhere, ok := strings.CutPrefix(readText(dir, ".git"), "gitdir: "); ok { // a linked work tree, or a submodule
			return fileio.Abs(dir, elsewhere)
		}
	}
	return ""
}

func head(dir string) string {
	head := readText(dir, "HEAD")
	ref, onBranch := strings.CutPrefix(head, "ref: ")
	if !onBranch {
		return head
	}
	dir = fileio.Abs(dir, readText(dir, "commondir"))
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

// readText returns a file's text, or "" if it cannot be read.
func readText(dir, name string) string {
	text, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSpace(string(text))
}
