// Package gnmi is a held gNMI session to one device: for modelled data, and for
// commands and config text through the cli origin.
//
// Of gnmic it uses only the paths. Its targets reconnect and subscribe again by
// themselves, and would bring in much that every process pays for in memory.
// Errors follow the contract of package drivers.
package gnmi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/tlsclient"
	"goproxy/internal/parallel"
)

var errGarbled = errors.New("the reply is not a valid gNMI answer to the request")

// errPassword is a login that the device itself has refused, and not a jump host or TLS.
var errPassword = fmt.Errorf("%w", drivers.ErrLogin)

// Client is the session to one device. It is safe for concurrent use.
type Client struct {
	address   string
	username  string
	passwords *drivers.Passwords
	timeout   time.Duration
	tls       *tlsclient.Policy // nil in plaintext
	route     *dial.Route

	dialling parallel.Slots // full while a call looks for a session
	session  atomic.Pointer[session]
}

// Access tells how the device is reached.
func (c *Client) Access() drivers.Access { return c.route.Access(c.address, Transport, c.username) }

// Close ends the session once no call is using it. The next call opens another.
func (c *Client) Close() error {
	if s := c.session.Swap(nil); s != nil {
		s.release()
	}
	return nil
}

// connect returns a session that the caller must release, and whether it is an earlier call's.
func (c *Client) connect(ctx context.Context) (s *session, reused bool, err error) {
	if err := c.dialling.Acquire(ctx); err != nil {
		return nil, false, err
	}
	defer c.dialling.Release()
	if s = c.session.Load(); s != nil && s.users.Add(1) > 1 && s.isOpen() {
		return s, true, nil
	}
	if s, err = c.dial(ctx); err != nil {
		return nil, false, err
	}
	s.users.Store(2) // the client and the caller
	c.session.Store(s)
	return s, false, nil
}

// retire has later calls dial again. Those that are under way carry on.
func (c *Client) retire(s *session) {
	if c.session.CompareAndSwap(s, nil) {
		s.release()
	}
}

// rpc is one call, which must pass the option on.
type rpc func(context.Context, pb.GNMIClient, grpc.CallOption) error

// call makes a call about subject, once, within the timeout and the extra time.
func (c *Client) call(ctx context.Context, subject string, extra time.Duration, do rpc) error {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout+extra, dial.Silence(c.timeout))
	defer cancel()
	return c.passwords.Try(func(password string) (refused bool, err error) {
		ctx := ctx
		if c.username != "" {
			ctx = metadata.AppendToOutgoingContext(ctx, "username", c.username, "password", password)
		}
		stale, err := c.try(ctx, subject, do)
		if stale && ctx.Err() == nil {
			_, err = c.try(ctx, subject, do)
		}
		return errors.Is(err, errPassword), err
	})
}

// try reports stale if it was given a kept session that took none of the call.
func (c *Client) try(ctx context.Context, subject string, do rpc) (stale bool, err error) {
	s, reused, err := c.connect(ctx)
	if err != nil {
		return false, dial.Unreachable(c.address, err)
	}
	defer s.release()
	var reached peer.Peer // gRPC fills it in once the call has a stream
	if err = do(ctx, s.stub, grpc.Peer(&reached)); err == nil {
		return false, nil
	}
	if refusal := s.refusal.Load(); refusal != nil {
		return false, dial.Unreachable(c.address, *refusal)
	}
	failure := status.Convert(err)
	if reached.Addr == nil {
		c.retire(s)
		return reused, dial.Unreachable(c.address, cmp.Or(context.Cause(ctx),
			errors.New("it did not answer as a gNMI server; check the port, whether it uses TLS, and that gNMI is enabled")))
	}
	switch failure.Code() {
	case codes.Unauthenticated:
		return false, drivers.NotSent(fmt.Errorf("%s: %w for the user '%s'; check the username and password", c.address, errPassword, c.username))
	case codes.InvalidArgument, codes.NotFound, codes.AlreadyExists, codes.PermissionDenied,
		codes.FailedPrecondition, codes.Aborted, codes.OutOfRange, codes.Unimplemented:
		return false, &drivers.Rejection{Command: drivers.Command{Text: subject}, Reason: failure.Message()}
	}
	c.retire(s)
	if deadline, _ := ctx.Deadline(); failure.Code() == codes.DeadlineExceeded && time.Until(deadline) < c.timeout/10 {
		<-ctx.Done() // the device's copy of the deadline can fire first
	}
	cause := errors.New(failure.Message())
	if !s.isOpen() {
		cause = dial.ErrHungUp
	}
	return false, fmt.Errorf("%s: %w", c.address, cmp.Or(context.Cause(ctx), cause))
}
