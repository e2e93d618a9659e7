package gnmi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"goproxy/drivers"
)

// Capabilities implements [drivers.GNMI].
func (c *Client) Capabilities(ctx context.Context) (drivers.Capabilities, error) {
	var response *pb.CapabilityResponse
	err := c.call(ctx, "Capabilities", 0, func(ctx context.Context, stub pb.GNMIClient, option grpc.CallOption) (err error) {
		response, err = stub.Capabilities(ctx, &pb.CapabilityRequest{}, option)
		return err
	})
	capabilities := drivers.Capabilities{Version: response.GetGNMIVersion()}
	for _, encoding := range response.GetSupportedEncodings() {
		capabilities.Encodings = append(capabilities.Encodings, strings.ToLower(encoding.String()))
	}
	for _, m := range response.GetSupportedModels() {
		capabilities.Models = append(capabilities.Models, drivers.Model{Name: m.GetName(), Organization: m.GetOrganization(), Version: m.GetVersion()})
	}
	return capabilities, err
}

// Get implements [drivers.GNMI].
func (c *Client) Get(ctx context.Context, path string, kind drivers.DataKind) (updates []drivers.Update, err error) {
	parsed, err := parsePath(path)
	if err != nil {
		return nil, drivers.NotSent(err)
	}
	request := &pb.GetRequest{
		Path: []*pb.Path{parsed}, Encoding: pb.Encoding_JSON_IETF,
		Type: pb.GetRequest_DataType(pb.GetRequest_DataType_value[strings.ToUpper(string(kind))]),
	}
	err = c.call(ctx, path, 0, func(ctx context.Context, stub pb.GNMIClient, option grpc.CallOption) error {
		response, err := stub.Get(ctx, request, option)
		switch {
		case status.Code(err) == codes.NotFound:
			return nil
		case err != nil:
			return err
		case len(response.GetNotification()) == 0: // it would pass for a path that has no value
			return errGarbled
		}
		for _, notification := range response.GetNotification() {
			if updates, err = appendUpdates(updates, notification); err != nil {
				return err
			}
		}
		return nil
	})
	return updates, err
}

// Check implements [drivers.GNMI].
func (*Client) Check(edits []drivers.SetOp) error {
	_, err := setRequest(edits)
	return err
}

// Set implements [drivers.GNMI].
func (c *Client) Set(ctx context.Context, edits []drivers.SetOp) error {
	request, err := setRequest(edits)
	if err != nil {
		return drivers.NotSent(err)
	}
	return c.set(ctx, request)
}

func (c *Client) set(ctx context.Context, request *pb.SetRequest) error {
	return c.call(ctx, "the Set", 0, func(ctx context.Context, stub pb.GNMIClient, option grpc.CallOption) error {
		response, err := stub.Set(ctx, request, option)
		if err == nil && len(response.GetResponse()) == 0 {
			return errGarbled
		}
		return err
	})
}

func setRequest(edits []drivers.SetOp) (*pb.SetRequest, error) {
	request := &pb.SetRequest{}
	for _, edit := range edits {
		path, err := parsePath(edit.Path)
		if err != nil {
			return nil, err
		}
		if isRoot(path) && edit.Operation != drivers.UpdatePath {
			return nil, fmt.Errorf("refusing to %s the root, which is the whole config", edit.Operation)
		}
		if edit.Operation == drivers.DeletePath {
			request.Delete = append(request.Delete, path)
			continue
		}
		typed, err := encode(edit.Value)
		if err != nil {
			return nil, fmt.Errorf("the value for %s: %w", edit.Path, err)
		}
		if update := (&pb.Update{Path: path, Val: typed}); edit.Operation == drivers.ReplacePath {
			request.Replace = append(request.Replace, update)
		} else {
			request.Update = append(request.Update, update)
		}
	}
	return request, nil
}

// isRoot reports whether a path names nothing, or has only wildcards.
func isRoot(path *pb.Path) bool {
	return !slices.ContainsFunc(path.GetElem(), func(elem *pb.PathElem) bool { return elem.GetName() != "*" && elem.GetName() != "..." })
}

// Subscribe implements [drivers.GNMI].
func (c *Client) Subscribe(ctx context.Context, s drivers.Subscription) (updates []drivers.Update, ending drivers.Ending, err error) {
	request, err := subscribeRequest(s)
	if err != nil {
		return nil, "", drivers.NotSent(err)
	}
	err = c.call(ctx, strings.Join(s.Paths, ", "), s.Duration, func(ctx context.Context, stub pb.GNMIClient, option grpc.CallOption) error {
		streaming, stop := context.WithCancel(ctx)
		defer stop()
		stream, err := stub.Subscribe(streaming, option)
		if err != nil {
			return err
		}
		// Not a deadline, which the device would be told of and might report first.
		defer time.AfterFunc(s.Duration, stop).Stop()
		_ = stream.Send(request) // Recv tells why it failed
		updates, ending, err = receive(stream, s)
		if ranOut := streaming.Err() != nil && ctx.Err() == nil; ranOut && status.Code(err) == codes.Canceled {
			ending, err = drivers.OutOfTime, nil
		}
		// gRPC writes to the option as the stream ends, which must be before we return.
		for stop(); ; {
			if _, over := stream.Recv(); over != nil {
				return err
			}
		}
	})
	return updates, ending, err
}

func subscribeRequest(s drivers.Subscription) (*pb.SubscribeRequest, error) {
	list := &pb.SubscriptionList{Mode: pb.SubscriptionList_ONCE}
	mode := pb.SubscriptionMode_TARGET_DEFINED
	if s.Stream {
		list.Mode, mode = pb.SubscriptionList_STREAM, pb.SubscriptionMode_ON_CHANGE
		if s.Interval > 0 {
			mode = pb.SubscriptionMode_SAMPLE
		}
	}
	for _, text := range s.Paths {
		path, err := parsePath(text)
		if err != nil {
			return nil, err
		}
		list.Subscription = append(list.Subscription, &pb.Subscription{Path: path, Mode: mode, SampleInterval: uint64(max(s.Interval, 0))})
	}
	return &pb.SubscribeRequest{Request: &pb.SubscribeRequest_Subscribe{Subscribe: list}}, nil
}

func receive(stream pb.GNMI_SubscribeClient, s drivers.Subscription) (updates []drivers.Update, _ drivers.Ending, _ error) {
	for size := 0; ; {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) || response.GetSyncResponse() && !s.Stream {
			return updates, drivers.Complete, nil
		}
		if err != nil {
			return updates, "", err
		}
		if size += proto.Size(response); size > s.MaxBytes {
			return updates, drivers.OutOfBytes, nil
		}
		if updates, err = appendUpdates(updates, response.GetUpdate()); err != nil {
			return updates, "", err
		}
		if len(updates) >= s.MaxUpdates {
			return updates[:s.MaxUpdates], drivers.OutOfCount, nil
		}
	}
}
