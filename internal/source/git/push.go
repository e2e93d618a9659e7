package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"goproxy/internal/salt/config"
	"goproxy/internal/source/external"
)

// Mirror is what backup:git says.
type Mirror struct {
	Dir    string
	Branch plumbing.ReferenceName
	// Remote is nil if the mirror is not pushed.
	Remote *Upstream
}

// Upstream is a branch of another repository, which is pushed to.
type Upstream struct {
	// URL holds no credential.
	URL string

	branch  plumbing.ReferenceName
	timeout time.Duration
	server  func() server // one for each exchange, since a server is not for concurrent use
}

// OpenMirror reads backup:git. It returns nil if that is not set, and contacts no repository.
func OpenMirror(ctx context.Context, h *external.Host) (*Mirror, error) {
	if h.Config.Backup.Git == nil {
		return nil, nil
	}
	f := h.Field(ctx, h.Config.Backup.Git, config.BackupKey, "git")
	all := readOptions(f, []string{
		"dir", "remote", "branch", "user", "password", "insecure_auth", "ssl_verify", "ca_bundle", "pubkey", "privkey", "passphrase", "known_hosts", "timeout",
	})
	m := &Mirror{Dir: pathOf(h, all, "dir"), Branch: plumbing.NewBranchReferenceName(cmp.Or(all.text("branch"), "main"))}
	if m.Dir == "" {
		f.Failf("needs a dir, the folder to keep the mirror in")
	}
	if m.Branch.Validate() != nil {
		all["branch"].Failf("is no name that git allows for a branch")
	}
	if url := strings.TrimSpace(all.text("remote")); url != "" {
		a, inURL, err := parseAddress(url)
		if err != nil {
			all["remote"].Failf("%w", err)
		}
		l := readLogin(h, all["remote"], a, inURL, all, all)
		m.Remote = &Upstream{a.shown, m.Branch, all.seconds("timeout", DefaultTimeout), func() server { return newServer(a, l, h.Getenv) }}
	}
	if err := f.Err(); err != nil {
		return nil, err
	}
	return m, nil
}

// exchange has a session with the remote, and tells use where the branch is: nowhere, if that is the zero hash.
func (u *Upstream) exchange(ctx context.Context, program service, use func(context.Context, session, plumbing.Hash) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, u.timeout, fmt.Errorf("it took longer than %v", u.timeout))
	defer cancel()
	s, err := u.server().connect(ctx, program)
	if err == nil {
		defer s.close()
		err = use(ctx, s, s.refs[u.branch])
	}
	if err != nil {
		return fmt.Errorf("the remote %s: %w", u.URL, whyEnded(ctx, err))
	}
	return nil
}

// Fetch returns the branch's commit if head does not lead to it, and gives store a pack with what head lacks.
// Otherwise it returns the zero hash.
func (u *Upstream) Fetch(ctx context.Context, objects *filesystem.Storage, head plumbing.Hash, store func(pack io.Reader) error) (ahead plumbing.Hash, _ error) {
	err := u.exchange(ctx, uploadPack, func(_ context.Context, s session, theirs plumbing.Hash) error {
		if theirs.IsZero() || LeadsTo(objects, head, theirs) {
			return nil
		}
		// The newest commits may never have been pushed.
		const most = 256
		have, ours := holdings{}, map[plumbing.Hash]bool{}
		for at := head; !at.IsZero() && len(have.tips) < most; at = parentOf(objects, at) {
			have.tips, ours[at] = append(have.tips, at), true
		}
		have.has = func(hash plumbing.Hash) bool { return ours[hash] }
		received, sent := io.Pipe()
		done := make(chan struct{})
		go func() {
			defer close(done)
			sent.CloseWithError(s.pack(sent, []plumbing.Hash{theirs}, have))
		}()
		ahead = theirs
		err := store(io.LimitReader(received, MaxFetchSize))
		_ = received.Close()
		<-done
		return err
	})
	return ahead, err
}

// Push moves the branch forward to head, and in no other direction.
func (u *Upstream) Push(ctx context.Context, objects *filesystem.Storage, head plumbing.Hash) error {
	return u.exchange(ctx, takePack, func(ctx context.Context, s session, theirs plumbing.Hash) error {
		if theirs == head {
			return nil
		}
		held := map[plumbing.Hash]bool{theirs: true}
		if !theirs.IsZero() {
			if !LeadsTo(objects, head, theirs) {
				return errors.New("its branch has moved meanwhile")
			}
			commit, err := object.GetCommit(objects, theirs)
			if err != nil {
				return err
			}
			tree, err := commit.Tree()
			if err != nil {
				return err
			}
			for _, entry := range tree.Entries {
				held[entry.Hash] = true
			}
		}
		lacking, err := reachable(ctx, objects, []plumbing.Hash{head}, func(hash plumbing.Hash) bool { return held[hash] })
		if err != nil {
			return err
		}
		const window = 0 // a search for deltas would hold every object in memory
		var pack bytes.Buffer
		if _, err := packfile.NewEncoder(&pack, objects, false).Encode(lacking, window); err != nil {
			return err
		}
		return s.push(&packp.Command{Name: u.branch, Old: theirs, New: head}, &pack)
	})
}

// LeadsTo reports whether a commit is head, or one of its first parents.
func LeadsTo(objects *filesystem.Storage, head, commit plumbing.Hash) bool {
	if objects.HasEncodedObject(commit) != nil {
		return false
	}
	for head != commit && !head.IsZero() {
		head = parentOf(objects, head)
	}
	return head == commit
}

// parentOf returns the zero hash if there is none, or it cannot be read.
func parentOf(objects *filesystem.Storage, hash plumbing.Hash) plumbing.Hash {
	if commit, err := object.GetCommit(objects, hash); err == nil && commit.NumParents() > 0 {
		return commit.ParentHashes[0]
	}
	return plumbing.ZeroHash
}

func askToUpdate(command *packp.Command, pack io.Reader, ask func([]byte) (io.ReadCloser, error)) error {
	request := packp.NewReferenceUpdateRequest()
	request.Commands, request.Packfile = []*packp.Command{command}, io.NopCloser(pack)
	var text bytes.Buffer
	if err := cmp.Or(request.Capabilities.Set(capability.ReportStatus), request.Encode(&text)); err != nil {
		return err
	}
	body, err := ask(text.Bytes())
	if err != nil {
		return err
	}
	defer body.Close()
	report := packp.NewReportStatus()
	if report.Decode(io.LimitReader(body, MaxRefsSize)) != nil { // which may quote a page that echoes the login
		return errors.New("the server did not say what became of the push")
	}
	if err := report.Error(); err != nil {
		return fmt.Errorf("the server refuses the push: %q", err.Error())
	}
	return nil
}

// moveRef carries out a command in a folder, under the lock that git takes.
func moveRef(objects *filesystem.Storage, dir string, command *packp.Command) (err error) {
	file := filepath.Join(dir, command.Name.String())
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil { //nolint:gosec // as git does: the umask decides
		return err
	}
	lock, err := os.OpenFile(file+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666) //nolint:gosec // the same
	if err != nil {
		return err
	}
	defer func() {
		if _ = lock.Close(); err != nil {
			_ = os.Remove(lock.Name())
		}
	}()
	if ref, err := objects.Reference(command.Name); err == nil && ref.Hash() != command.Old {
		return errors.New("its branch has moved meanwhile")
	}
	_, err = fmt.Fprintln(lock, command.New)
	if err := cmp.Or(err, lock.Sync()); err != nil {
		return err
	}
	return os.Rename(lock.Name(), file)
}
