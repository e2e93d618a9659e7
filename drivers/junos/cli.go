package junos

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/netconf"
	"goproxy/drivers/internal/parse"
	"goproxy/drivers/junos/internal/language"
)

func (c *conn) Show(ctx context.Context, commands []string, encoding drivers.Encoding) ([]any, error) {
	if err := parse.CheckReads(language.Syntax{}, commands); err != nil {
		return nil, err
	}
	return c.Run(ctx, commands, encoding)
}

func (c *conn) Run(ctx context.Context, commands []string, encoding drivers.Encoding) (values []any, err error) {
	pipelines := make([]language.Pipeline, len(commands))
	for i, command := range commands {
		if pipelines[i], err = language.ParsePipeline(command); err != nil {
			return nil, drivers.NotSent(fmt.Errorf("%q: %w", command, err))
		}
	}
	for _, pipeline := range pipelines {
		output, err := c.run(ctx, pipeline, encoding)
		if errors.Is(err, drivers.ErrNotSent) && len(values) > 0 {
			err = fmt.Errorf("%v, after %d of %d commands", err, len(values), len(commands)) //nolint:errorlint // some were sent
		}
		if err != nil {
			return values, err
		}
		values = append(values, output)
	}
	return values, nil
}

func (c *conn) run(ctx context.Context, pipeline language.Pipeline, encoding drivers.Encoding) (any, error) {
	var reply *netconf.Node
	err := c.client.Use(ctx, func(s *netconf.Session) (err error) {
		if !pipeline.Reads() {
			defer s.Close() // so that no mode or lock outlasts the command
		}
		reply, err = s.Call(ctx, netconf.Leaf("command", pipeline.Command).With("format", string(encoding)))
		return err
	})
	if err != nil {
		return nil, renamed(err, pipeline.Command)
	}
	output := outputOf(reply)
	if encoding == drivers.Text {
		output = pipeline.Filter(output)
	}
	return parse.Output(pipeline.Command, output, encoding)
}

func outputOf(reply *netconf.Node) string {
	var output strings.Builder
	for _, name := range [...]string{"output", "configuration-output", "configuration-text"} {
		for _, part := range reply.All(name) {
			output.WriteString(part.Verbatim())
		}
	}
	if output.Len() == 0 {
		return reply.Text()
	}
	return output.String()
}
