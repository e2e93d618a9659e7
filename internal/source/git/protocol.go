package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
)

// go-git's own transports are not used, only its messages. They bound neither the time of an SSH
// handshake nor the size of a reply, and speak to Azure DevOps only after a change to a global.

// refs are hashes by the names that the server has for them.
type refs = map[plumbing.ReferenceName]plumbing.Hash

// server opens a session, which ends with the context.
type server func(context.Context) (session, error)

// session is one exchange with a server.
type session struct {
	refs refs
	// pack writes a pack with all that wants lead to, less what have holds, which may be nil. It is called at most once.
	pack  func(w io.Writer, wants []plumbing.Hash, have *localCopy) error
	close func()
}

func newServer(a address, l login, getenv func(string) string) server {
	switch a.scheme {
	case "file":
		return func(ctx context.Context) (session, error) { return openFolder(ctx, a.path) }
	case "ssh":
		return func(ctx context.Context) (session, error) { return dialSSH(ctx, a, l) }
	}
	return newWebServer(a, l, getenv).open
}

// readSession reads the list of refs that git-upload-pack begins with. ask sends it a request.
func readSession(list io.Reader, ask func(request []byte) (io.ReadCloser, error), closeAll func()) (session, error) {
	advertised, limited := packp.NewAdvRefs(), &io.LimitedReader{R: list, N: MaxRefsSize}
	err := advertised.Decode(limited)
	if refusal, ok := errors.AsType[*pktline.ErrorLine](err); ok {
		return session{}, fmt.Errorf("the server says %q", refusal.Text)
	}
	switch {
	case limited.N == 0:
		return session{}, fmt.Errorf("its list of refs is longer than %d bytes", MaxRefsSize)
	case err != nil && !errors.Is(err, packp.ErrEmptyAdvRefs): // which may quote a page that echoes the login
		return session{}, errors.New("the reply is cut short, or is not that of a git server with SHA-1 hashes")
	}
	s := session{refs: refs{}, close: closeAll}
	for name, hash := range advertised.References {
		s.refs[plumbing.ReferenceName(name)] = hash
	}
	s.pack = func(w io.Writer, wants []plumbing.Hash, have *localCopy) error {
		request := packp.NewUploadPackRequestFromCapabilities(advertised.Capabilities)
		request.Capabilities.Delete(capability.ThinPack) // each pack must stand alone
		if request.Wants = wants; have != nil {
			request.Haves = slices.Collect(maps.Values(have.refs))
		}
		return askForPack(w, request, ask)
	}
	return s, nil
}

func askForPack(w io.Writer, request *packp.UploadPackRequest, ask func([]byte) (io.ReadCloser, error)) error {
	var text bytes.Buffer
	if err := errors.Join(request.UploadRequest.Encode(&text), request.UploadHaves.Encode(&text, false), pktline.NewEncoder(&text).EncodeString("done\n")); err != nil {
		return err
	}
	body, err := ask(text.Bytes())
	if err != nil {
		return err
	}
	defer body.Close()
	reply := packp.NewUploadPackResponse(request)
	if err := reply.Decode(body); err != nil {
		return fmt.Errorf("the server sent no pack: %q", err.Error())
	}
	var pack io.Reader = reply
	if request.Capabilities.Supports(capability.Sideband64k) || request.Capabilities.Supports(capability.Sideband) {
		pack = sideband.NewDemuxer(sideband.Sideband64k, reply)
	}
	_, err = io.Copy(w, pack)
	return err
}
