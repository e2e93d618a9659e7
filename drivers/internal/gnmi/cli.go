package gnmi

import (
	"context"
	"errors"
	"fmt"
	"strings"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"

	"goproxy/drivers"
)

const cliOrigin = "cli"

// Show returns the output of an exec command: its text, or its JSON model.
func (c *Client) Show(ctx context.Context, command string, encoding drivers.Encoding) (string, error) {
	return drivers.TappedOne(ctx, drivers.Command{Text: command}, encoding, func() (string, error) { return c.show(ctx, command, encoding) })
}

func (c *Client) show(ctx context.Context, command string, encoding drivers.Encoding) (output string, err error) {
	request := &pb.GetRequest{
		Path:     []*pb.Path{{Origin: cliOrigin, Elem: []*pb.PathElem{{Name: command}}}},
		Encoding: pb.Encoding_JSON,
	}
	if encoding == drivers.Text {
		request.Encoding = pb.Encoding_ASCII
	}
	err = c.call(ctx, command, 0, func(ctx context.Context, stub pb.GNMIClient, option grpc.CallOption) error {
		response, err := stub.Get(ctx, request, option)
		if err == nil {
			output, err = outputOf(response, encoding)
		}
		return err
	})
	return output, err
}

func outputOf(response *pb.GetResponse, encoding drivers.Encoding) (string, error) {
	notifications := response.GetNotification()
	if len(notifications) != 1 || len(notifications[0].GetUpdate()) != 1 {
		return "", errGarbled
	}
	typed := notifications[0].GetUpdate()[0].GetVal()
	text, isText := typed.GetValue().(*pb.TypedValue_AsciiVal)
	model, isModel := jsonOf(typed)
	switch {
	case encoding == drivers.Text && isText:
		return text.AsciiVal, nil
	case encoding == drivers.JSON && isModel:
		return model, nil
	case isModel:
		return "", errors.New("the device gives no text over gNMI; EOS does from 4.29.2F")
	}
	return "", errGarbled
}

// Load merges commands into the running config, or with replace makes them the whole of it.
func (c *Client) Load(ctx context.Context, commands []drivers.Command, replace bool) error {
	var text strings.Builder
	for _, command := range commands {
		text.WriteString(command.Text + "\n")
		if command.Body != "" {
			text.WriteString(command.Body + "\n")
		}
		if command.HasBody {
			text.WriteString("EOF\n")
		}
	}
	updates := []*pb.Update{{
		Path: &pb.Path{Origin: cliOrigin},
		Val:  &pb.TypedValue{Value: &pb.TypedValue_AsciiVal{AsciiVal: text.String()}},
	}}
	request, name := &pb.SetRequest{Update: updates}, "gNMI Set: update"
	if replace {
		request, name = &pb.SetRequest{Replace: updates}, "gNMI Set: replace"
	}
	_, err := drivers.TappedOne(ctx, drivers.Command{Text: name, Body: text.String(), HasBody: true}, drivers.Text,
		func() (string, error) { return "", c.set(ctx, request) })
	if rejection, ok := errors.AsType[*drivers.Rejection](err); ok {
		blame(rejection, commands)
	}
	return err
}

// blame finds the command that a device's reason quotes. It names a line only
// if the text has that command once.
func blame(rejection *drivers.Rejection, commands []drivers.Command) {
	reason, found := rejection.Reason, false
	for _, command := range commands {
		_, after, quoted := strings.Cut(reason, fmt.Sprintf("'%s' failed: ", command.Text))
		switch {
		case quoted && found:
			rejection.Command.Line = 0
		case quoted:
			rejection.Command, rejection.Reason, found = drivers.Command{Text: command.Text, Line: command.Line}, after, true
		}
	}
}
