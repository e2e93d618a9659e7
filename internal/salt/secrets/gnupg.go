package secrets

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"goproxy/internal/fileio"
)

// export asks gpg for the secret keys of the folder. Even for that, gpg writes locks and starts an agent
// with a socket. So it runs in a temporary home, and the folder may be read-only.
func (s keySource) export(ctx context.Context) (exported []byte, err error) {
	if _, err := exec.LookPath("gpg"); err != nil {
		return nil, fmt.Errorf("only gpg can read %s, and it is not installed. Where it is, run "+
			"`gpg --homedir %s --armor --export-secret-keys > key.asc`, and put key.asc in the folder or name it in gpg_key_file", agentFolder, s.dir)
	}
	home, err := os.MkdirTemp("", "goproxy-gpg-")
	if err != nil {
		return nil, fmt.Errorf("gpg needs a temporary folder: %w", err)
	}
	defer func() { err = errors.Join(err, removeHome(context.WithoutCancel(ctx), home)) }()
	if err := furnishHome(home, s.dir); err != nil {
		return nil, err
	}
	exported, err = runGnuPG(ctx, s.passphrase+"\n", "gpg", "--homedir", home, "--batch", "--no-tty", "--quiet",
		"--pinentry-mode", "loopback", "--passphrase-fd", "0", "--export-secret-keys")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exported, fmt.Errorf("gpg --export-secret-keys failed (%w) with %q; a locked key needs gpg_passphrase", err, bytes.TrimSpace(exit.Stderr))
	}
	return exported, err
}

// furnishHome copies a folder's public keys, which gpg locks. The secret keys are
// only linked, so that no copy of them is left if goproxy is killed.
func furnishHome(home, dir string) error {
	for _, name := range []string{"pubring.kbx", "pubring.gpg", "common.conf", "public-keys.d/pubring.db"} {
		content, err := fileio.ReadFile(filepath.Join(dir, name), MaxSize)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return err
		}
	}
	keys, err := os.ReadDir(filepath.Join(dir, agentFolder))
	err = cmp.Or(err, os.Mkdir(filepath.Join(home, agentFolder), 0o700))
	for _, key := range keys {
		err = cmp.Or(err, os.Symlink(filepath.Join(dir, agentFolder, key.Name()), filepath.Join(home, agentFolder, key.Name())))
	}
	return err
}

// removeHome also stops what gpg has started there.
func removeHome(ctx context.Context, home string) error {
	for _, action := range [][]string{{"--kill", "all"}, {"--remove-socketdir"}} {
		// Without gpgconf, the agent still ends once its socket is gone.
		_, _ = runGnuPG(ctx, "", "gpgconf", append([]string{"--homedir", home}, action...)...)
	}
	return os.RemoveAll(home)
}

func runGnuPG(ctx context.Context, input, program string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Stdin, command.WaitDelay = strings.NewReader(input), time.Second
	return command.Output()
}
