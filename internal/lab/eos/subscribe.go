package eos

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"
)

// changePoll is how often a stream looks for changes, and the shortest time between samples.
const changePoll = 50 * time.Millisecond

// A leaf is one value of modelled data.
type leaf struct {
	path  *pb.Path
	value any
}

// Subscribe serves ONCE and STREAM. The first subscription of a list sets the pace for all.
func (g *gnmiService) Subscribe(stream pb.GNMI_SubscribeServer) error {
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	ctx, list := stream.Context(), request.GetSubscribe()
	if _, err := answer(ctx, g, []string{"Subscribe"}, func(string) (*struct{}, error) {
		for _, subscription := range list.GetSubscription() {
			if err := checkModelled(subscription.GetPath()); err != nil {
				return nil, err
			}
		}
		return &struct{}{}, nil
	}); err != nil || len(list.GetSubscription()) == 0 {
		return err
	}
	sent := g.sw.leaves(list)
	err = cmp.Or(g.sendChanges(stream, nil, sent), stream.Send(&pb.SubscribeResponse{Response: &pb.SubscribeResponse_SyncResponse{SyncResponse: true}}))
	first := list.GetSubscription()[0]
	for err == nil && list.GetMode() == pb.SubscriptionList_STREAM {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(max(changePoll, time.Duration(first.GetSampleInterval()))): //nolint:gosec // An overflow gives the shortest.
		}
		if first.GetMode() == pb.SubscriptionMode_SAMPLE {
			sent = nil
		}
		now := g.sw.leaves(list)
		err, sent = g.sendChanges(stream, sent, now), now
	}
	return err
}

func (s *Switch) leaves(list *pb.SubscriptionList) map[string]leaf {
	found := map[string]leaf{}
	var collect func(trail []*pb.PathElem, node any)
	collect = func(trail []*pb.PathElem, node any) {
		members, ok := node.(object)
		for name := range members {
			walk(node, trail, []*pb.PathElem{{Name: name}}, collect)
		}
		if !ok {
			found[fmt.Sprint(trail)] = leaf{&pb.Path{Elem: trail}, node}
		}
	}
	tree := s.modelled(pb.GetRequest_ALL)
	for _, subscription := range list.GetSubscription() {
		walk(tree, nil, subscription.GetPath().GetElem(), collect)
	}
	return found
}

func (g *gnmiService) sendChanges(stream pb.GNMI_SubscribeServer, before, now map[string]leaf) error {
	var changes []*pb.Notification
	for name, old := range before {
		if now[name].path == nil {
			changes = append(changes, &pb.Notification{Delete: []*pb.Path{old.path}})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if l := now[name]; l.value != before[name].value {
			changes = append(changes, &pb.Notification{Update: []*pb.Update{{Path: l.path, Val: l.typed()}}})
		}
	}
	for _, change := range changes {
		change.Timestamp = g.sw.options.Now().UnixNano()
		if err := stream.Send(&pb.SubscribeResponse{Response: &pb.SubscribeResponse_Update{Update: change}}); err != nil {
			return err
		}
	}
	return nil
}

func (l leaf) typed() *pb.TypedValue {
	switch v := l.value.(type) {
	case bool:
		return &pb.TypedValue{Value: &pb.TypedValue_BoolVal{BoolVal: v}}
	case float64:
		return &pb.TypedValue{Value: &pb.TypedValue_UintVal{UintVal: uint64(v)}}
	default:
		return &pb.TypedValue{Value: &pb.TypedValue_StringVal{StringVal: fmt.Sprint(v)}}
	}
}
