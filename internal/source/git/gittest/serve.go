package gittest

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/revlist"
)

// URL returns the repository's http:// URL on a loopback server, which the first call starts.
func (r *Repo) URL() string { return r.url() }

func (r *Repo) listen() string {
	server := httptest.NewServer(r)
	r.t.Cleanup(server.Close)
	return server.URL + "/repo.git"
}

// SetDown has each request over HTTP fail, or work again. The failure is one that a client does not retry.
func (r *Repo) SetDown(isDown bool) { r.isDown.Store(isDown) }

// RequireLogin has each request over HTTP need a user and a password.
func (r *Repo) RequireLogin(user, password string) { r.login.Store(&[2]string{user, password}) }

// Requests counts all over HTTP, including those that failed.
func (r *Repo) Requests() int { return int(r.requests.Load()) }

// Fetches counts the lists of refs that were sent, with which each fetch begins.
func (r *Repo) Fetches() int { return int(r.fetches.Load()) }

// Packs counts the fetches that took any objects.
func (r *Repo) Packs() int { return int(r.packs.Load()) }

// ServeHTTP is git's smart HTTP, under any path.
func (r *Repo) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.requests.Add(1)
	user, password, _ := request.BasicAuth()
	var err error
	switch login := r.login.Load(); {
	case r.isDown.Load():
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusServiceUnavailable)
	case login != nil && *login != [2]string{user, password}:
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	case request.URL.Query().Get("service") == "git-receive-pack":
		w.Header().Set("Content-Type", "application/x-git-receive-pack-advertisement")
		err = r.advertise(w, []byte("# service=git-receive-pack"), pktline.Flush)
	case strings.HasSuffix(request.URL.Path, "/git-receive-pack"):
		w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
		err = r.takePack(w, request.Body)
	case strings.HasSuffix(request.URL.Path, "/info/refs"):
		w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
		err = r.advertise(w, []byte("# service=git-upload-pack"), pktline.Flush)
	case strings.HasSuffix(request.URL.Path, "/git-upload-pack"):
		w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
		err = r.sendPack(w, request.Body)
	default:
		http.NotFound(w, request)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

// UploadPack is git-upload-pack, as an SSH server runs it.
func (r *Repo) UploadPack(conn io.ReadWriter) error {
	if err := r.advertise(conn); err != nil {
		return err
	}
	return r.sendPack(conn, conn)
}

func (r *Repo) advertise(w io.Writer, prefix ...[]byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fetches.Add(1)
	list := packp.NewAdvRefs()
	list.Prefix = prefix
	refs, err := r.storage.IterReferences()
	if err != nil {
		return err
	}
	return errors.Join(refs.ForEach(list.AddReference), list.Capabilities.Set(capability.OFSDelta), list.Encode(w))
}

func (r *Repo) sendPack(w io.Writer, request io.Reader) error {
	named := map[string][]plumbing.Hash{}
	for lines := pktline.NewScanner(request); lines.Scan(); {
		words := strings.Fields(string(lines.Bytes()))
		if len(words) > 1 {
			named[words[0]] = append(named[words[0]], plumbing.NewHash(words[1]))
		} else if len(words) == 1 || len(named) == 0 { // "done", or nothing is wanted
			break
		}
	}
	if len(named) == 0 {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.packs.Add(1)
	common := slices.DeleteFunc(named["have"], func(hash plumbing.Hash) bool { return r.storage.HasEncodedObject(hash) != nil })
	objects, err := revlist.Objects(r.storage, named["want"], common)
	if err != nil {
		return err
	}
	reply := bytes.NewBufferString("0008NAK\n")
	if _, err := packfile.NewEncoder(reply, r.storage, false).Encode(objects, 0); err != nil {
		return err
	}
	_, err = reply.WriteTo(w)
	return err
}

// takePack is git-receive-pack for one ref. Like git by default, it would take a forced push.
func (r *Repo) takePack(w io.Writer, body io.Reader) error {
	request := packp.NewReferenceUpdateRequest()
	if err := request.Decode(body); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := packfile.UpdateObjectStorage(r.storage, request.Packfile); err != nil {
		return err
	}
	command := request.Commands[0]
	if _, err := revlist.Objects(r.storage, []plumbing.Hash{command.New}, nil); err != nil {
		return err
	}
	status := &packp.CommandStatus{ReferenceName: command.Name, Status: "ok"}
	if ref, err := r.storage.Reference(command.Name); err == nil && ref.Hash() != command.Old {
		status.Status = "failed to update ref"
	} else {
		r.setRef(command.Name, command.New)
	}
	return (&packp.ReportStatus{UnpackStatus: "ok", CommandStatuses: []*packp.CommandStatus{status}}).Encode(w)
}
