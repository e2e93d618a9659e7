package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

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
type server func(context.Context, service) (session, error)

// service is the program that a server is asked for.
type service string

const (
	uploadPack service = "git-upload-pack"
	takePack   service = "git-receive-pack"
)

// holdings is what one side need not be sent.
type holdings struct {
	tips []plumbing.Hash
	has  func(plumbing.Hash) bool
}

// connect opens a session, and gives up on a server that stays silent.
func (open server) connect(ctx context.Context, program service) (session, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	silence := time.AfterFunc(ContactTimeout, func() { cancel(fmt.Errorf("the server did not answer within %v", ContactTimeout)) })
	defer silence.Stop()
	s, err := open(ctx, program)
	if err != nil {
		defer cancel(nil)
		return session{}, whyEnded(ctx, err)
	}
	closeServer := s.close
	s.close = func() { closeServer(); cancel(nil) }
	return s, nil
}

// session is one exchange with a server.
type session struct {
	refs refs
	// pack writes a pack with all that wants lead to, less what have holds. It is called at most once.
	pack func(w io.Writer, wants []plumbing.Hash, have holdings) error
	// push moves a ref, if it is still where the command says, and sends the pack that this needs.
	push  func(command *packp.Command, pack io.Reader) error
	close func()
}

func newServer(a address, l login, getenv func(string) string) server {
	switch a.scheme {
	case "file":
		return func(ctx context.Context, _ service) (session, error) { return openFolder(ctx, a.path) }
	case "ssh":
		return func(ctx context.Context, program service) (session, error) { return dialSSH(ctx, a, l, program) }
	}
	return newWebServer(a, l, getenv).open
}

// readSession reads the list of refs that a service begins with. ask sends it a request.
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
	s.pack = func(w io.Writer, wants []plumbing.Hash, have holdings) error {
		request := packp.NewUploadPackRequestFromCapabilities(advertised.Capabilities)
		request.Capabilities.Delete(capability.ThinPack) // each pack must stand alone
		request.Wants, request.Haves = wants, have.tips
		return askForPack(w, request, ask)
	}
	s.push = func(command *packp.Command, pack io.Reader) error { return askToUpdate(command, pack, ask) }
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
