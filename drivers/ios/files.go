package ios

import (
	"context"
	"strings"

	"goproxy/drivers/internal/cisco"
	"goproxy/drivers/internal/sshcli"
	"goproxy/internal/lazy"
)

// etx delimits a banner in a file. The device shows it as ^C.
const etx = "\x03"

var (
	// fileQuestion is what a file command asks: for a name, whose default is the one given, and whether to go on.
	fileQuestion = lazy.Regexp(`^(Destination|Delete) filename \[.*\]\?$|^(Delete |Do you want to over ?write|Overwrite the previous NVRAM).*\[confirm\]$`)
	copied       = lazy.Regexp(`\[OK\b|bytes copied`)
)

func (c conn) Save(ctx context.Context) error { return c.copy(ctx, "write memory") }

func (c conn) Checkpoint(ctx context.Context, name string) error {
	path, err := c.folder.Checkpoint(name)
	if err != nil {
		return err
	}
	return c.copy(ctx, "copy running-config "+path)
}

func (c conn) ReadCheckpoint(ctx context.Context, name string) (string, error) {
	path, err := c.folder.Checkpoint(name)
	if err != nil {
		return "", err
	}
	config, err := c.read(ctx, path)
	if err == nil && !isWhole(config) {
		return "", refusal("more "+path, "the file does not finish with 'end', so it is not a whole config")
	}
	return config, err
}

// copy runs a command that writes a config somewhere, and requires it to say that it has.
func (c conn) copy(ctx context.Context, line string) error {
	output, err := c.Converse(ctx, line, sshcli.Answer{Question: fileQuestion()})
	if err == nil && !copied().MatchString(output) {
		return refusal(line, output)
	}
	return err
}

// read returns a config file as the device would print that config.
func (c conn) read(ctx context.Context, path string) (string, error) {
	text, err := c.run(ctx, "more "+path)
	return strings.ReplaceAll(text, etx, "^C"), err
}

// upload writes a config file and reads it back, since a full file system may cut it short in silence.
func (c conn) upload(ctx context.Context, path, config string) error {
	if err := c.WriteFile(ctx, path, config); err != nil {
		return err
	}
	stored, err := c.read(ctx, path)
	if err == nil && strings.Join(cisco.Legible(stored), "") != strings.Join(cisco.Legible(strings.ReplaceAll(config, etx, "^C")), "") {
		return refusal("more "+path, "the file differs from what was written; the file system may be full")
	}
	return err
}

// remove deletes a file if it can. One that stays is overwritten the next time.
func (c conn) remove(ctx context.Context, path string) {
	_, _ = c.Converse(ctx, "delete "+path, sshcli.Answer{Question: fileQuestion()})
}
