package eos

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"goproxy/internal/lab/eos/internal/config"
	"goproxy/internal/lab/fault"
)

const (
	gnmiSection = "management api gnmi"
	cliOrigin   = "cli"

	// GNMIConfig turns gNMI on, and has the switch save after each Set.
	GNMIConfig = gnmiSection + "\n   transport grpc default\n   operation set persistence\n"
)

// gnmiService is a switch's gNMI server.
//
// A fault injector sees a Get as its paths, and any other call as its name. Garble
// is an empty reply, and HTTPStatus is the status Unavailable.
type gnmiService struct {
	pb.UnimplementedGNMIServer
	sw   *Switch
	drop func(context.Context)
}

// GNMI returns the switch's gNMI server. drop must close the connection that a call came by.
func (s *Switch) GNMI(drop func(call context.Context)) pb.GNMIServer {
	return &gnmiService{sw: s, drop: drop}
}

// answer admits a call and has act answer it, unless a fault is injected.
func answer[R any](ctx context.Context, g *gnmiService, subjects []string, act func(user string) (*R, error)) (*R, error) {
	time.Sleep(g.sw.options.Latency)
	injected := fault.Fault{Kind: fault.Drop}
	if g.sw.servesGNMI() {
		injected = g.sw.Receive(subjects...)
	}
	if injected.Runs() {
		login, _ := metadata.FromIncomingContext(ctx)
		user := strings.Join(login.Get("username"), "")
		if !g.sw.admits(user, strings.Join(login.Get("password"), "")) {
			return nil, status.Error(codes.Unauthenticated, "Authentication failed")
		}
		if response, err := act(user); injected.Kind == fault.None {
			return response, err
		}
	}
	switch injected.Kind {
	case fault.Garble:
		return new(R), nil
	case fault.Hang:
		<-ctx.Done()
		return nil, status.FromContextError(ctx.Err()).Err()
	case fault.Drop:
		g.drop(ctx)
	}
	return nil, status.Error(codes.Unavailable, "the service is unavailable")
}

func (g *gnmiService) Capabilities(ctx context.Context, _ *pb.CapabilityRequest) (*pb.CapabilityResponse, error) {
	return answer(ctx, g, []string{"Capabilities"}, func(string) (*pb.CapabilityResponse, error) {
		const organization = "OpenConfig working group"
		return &pb.CapabilityResponse{
			GNMIVersion:        "0.7.0",
			SupportedEncodings: []pb.Encoding{pb.Encoding_JSON, pb.Encoding_JSON_IETF, pb.Encoding_ASCII},
			SupportedModels: []*pb.ModelData{
				{Name: "openconfig-interfaces", Organization: organization}, {Name: "openconfig-system", Organization: organization},
			},
		}, nil
	})
}

func (g *gnmiService) Get(ctx context.Context, request *pb.GetRequest) (*pb.GetResponse, error) {
	var subjects []string
	for _, path := range request.GetPath() {
		subjects = append(subjects, nameOf(path))
	}
	return answer(ctx, g, subjects, func(user string) (*pb.GetResponse, error) {
		response := &pb.GetResponse{}
		for _, path := range request.GetPath() {
			notification := &pb.Notification{Timestamp: g.sw.options.Now().UnixNano()}
			var err error
			if path.GetOrigin() == cliOrigin {
				notification.Update, err = g.show(user, path, request.GetEncoding())
			} else {
				notification.Update, err = g.sw.getModelled(path, request.GetType())
			}
			if err != nil {
				return nil, err
			}
			response.Notification = append(response.Notification, notification)
		}
		return response, nil
	})
}

func nameOf(path *pb.Path) string {
	names := make([]string, len(path.GetElem()))
	for i, elem := range path.GetElem() {
		names[i] = elem.GetName()
	}
	return strings.Join(names, "/")
}

// show runs whatever command it is given, since nothing says that a switch would refuse one that writes.
func (g *gnmiService) show(user string, path *pb.Path, encoding pb.Encoding) ([]*pb.Update, error) {
	if len(path.GetElem()) != 1 {
		return nil, status.Error(codes.InvalidArgument, "a path in the cli origin has one element")
	}
	c := &cli{sw: g.sw, user: user, privileged: true, wantsModel: encoding != pb.Encoding_ASCII}
	r, err := c.runAuthorized(config.Command{Line: nameOf(path)})
	if err != nil {
		return nil, status.Error(codeOf(err), err.Error())
	}
	typed := &pb.TypedValue{Value: &pb.TypedValue_AsciiVal{AsciiVal: r.printed()}}
	if c.wantsModel {
		model, err := json.Marshal(r.result(true))
		if err != nil {
			return nil, err
		}
		typed.Value = &pb.TypedValue_JsonVal{JsonVal: model}
	}
	return []*pb.Update{{Path: path, Val: typed}}, nil
}

func codeOf(err error) codes.Code {
	if asRefusal(err).kind == kindUnauthorized {
		return codes.PermissionDenied
	}
	return codes.InvalidArgument
}

func (g *gnmiService) Set(ctx context.Context, request *pb.SetRequest) (*pb.SetResponse, error) {
	return answer(ctx, g, []string{"Set"}, func(user string) (*pb.SetResponse, error) {
		edits := editsOf(request)
		text, err := g.sw.commandsFor(edits)
		if err == nil {
			err = g.sw.commitAtOnce(user, text)
		}
		if err != nil {
			return nil, err
		}
		response := &pb.SetResponse{Timestamp: g.sw.options.Now().UnixNano()}
		for _, e := range edits {
			response.Response = append(response.Response, &pb.UpdateResult{Path: e.GetPath(), Op: e.operation})
		}
		return response, nil
	})
}

// An edit is one operation of a Set.
type edit struct {
	*pb.Update
	operation pb.UpdateResult_Operation
}

// editsOf returns a request's operations in the order in which they apply.
func editsOf(request *pb.SetRequest) (edits []edit) {
	for _, path := range request.GetDelete() {
		edits = append(edits, edit{&pb.Update{Path: path}, pb.UpdateResult_DELETE})
	}
	for _, update := range request.GetReplace() {
		edits = append(edits, edit{update, pb.UpdateResult_REPLACE})
	}
	for _, update := range request.GetUpdate() {
		edits = append(edits, edit{update, pb.UpdateResult_UPDATE})
	}
	return edits
}

// commandsFor returns edits as one text, so that a mode carries from each into the next.
func (s *Switch) commandsFor(edits []edit) (string, error) {
	var text strings.Builder
	var modelled []edit
	for _, e := range edits {
		switch {
		case e.GetPath().GetOrigin() != cliOrigin:
			modelled = append(modelled, e)
			continue
		case e.operation == pb.UpdateResult_DELETE || len(e.GetPath().GetElem()) > 0:
			return "", status.Error(codes.InvalidArgument, "the cli origin takes only update and replace, with an empty path")
		case e.operation == pb.UpdateResult_REPLACE:
			text.WriteString("rollback clean-config\n")
		}
		text.WriteString(e.GetVal().GetAsciiVal() + "\n")
	}
	commands, err := s.translate(modelled)
	return text.String() + commands, err
}

// commitAtOnce loads a text in a session of its own, and commits all of it or nothing.
func (s *Switch) commitAtOnce(user, text string) error {
	s.lock()
	session := fmt.Sprintf("configure session session%d", s.nextSerial())
	s.mu.Unlock()
	c := &cli{sw: s, user: user, privileged: true}
	do := func(line string) error {
		_, err := c.run(config.Command{Line: line})
		return err
	}
	if err := do(session); err != nil {
		return status.Error(codes.Aborted, err.Error())
	}
	for number, command := range config.Commands(text, c.bodies) {
		if _, err := c.runAuthorized(command); err != nil {
			_ = do(session + " abort") // it may have been aborted by the text
			return status.Errorf(codeOf(err), "CLI command %d '%s' failed: %v", number, command.Line, err)
		}
	}
	if err := do(session + " commit"); err != nil {
		_ = do(session + " abort")
		return status.Error(codes.Aborted, err.Error())
	}
	s.lock()
	defer s.mu.Unlock()
	if s.running.Top().Find(gnmiSection).Has("operation set persistence") {
		s.startup = s.save(s.running, user)
	}
	return nil
}
