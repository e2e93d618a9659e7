package sshclient

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"goproxy/drivers/internal/options"
)

// privateKey is decrypted only at a login: that is slow by design, and hundreds
// of devices may name the same key.
type privateKey struct{ pem, passphrase string }

func readKey(opts *options.Reader, prefix string) privateKey {
	text := opts.File(prefix + "key_file")
	if text == nil {
		return privateKey{}
	}
	key := privateKey{pem: string(text)}
	_, err := ssh.ParseRawPrivateKey(text)
	if _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); encrypted {
		if key.passphrase = opts.Text(prefix+"key_passphrase", ""); key.passphrase == "" {
			opts.Refuse(prefix+"key_file", fmt.Errorf("the key is encrypted; set %skey_passphrase", prefix))
		}
	} else if err != nil {
		opts.Refuse(prefix+"key_file", fmt.Errorf("must hold a private key: %w", err))
	}
	return key
}

func (k privateKey) signer() (ssh.Signer, error) {
	if k.passphrase == "" {
		return ssh.ParsePrivateKey([]byte(k.pem))
	}
	return ssh.ParsePrivateKeyWithPassphrase([]byte(k.pem), []byte(k.passphrase))
}

// authMethods offers the key and then the password, or with neither the agent's
// keys. The agent is kept until the context ends.
func (t Target) authMethods(ctx context.Context) (methods []ssh.AuthMethod, err error) {
	if t.key.pem != "" {
		signer, err := t.key.signer()
		if err != nil {
			return nil, fmt.Errorf("cannot open optional_args:%skey_file with %[1]skey_passphrase: %w", t.prefix, err)
		}
		methods = append(methods, ssh.PublicKeys(signer))
	}
	if t.Password != "" {
		methods = append(methods, passwordMethods(t.Password)...)
	}
	if methods != nil {
		return methods, nil
	}
	conn, err := (&net.Dialer{}).DialContext(ctx, "unix", os.Getenv("SSH_AUTH_SOCK"))
	if err != nil {
		return nil, fmt.Errorf("there is no %spassword or %[1]skey_file, and no SSH agent answers at $SSH_AUTH_SOCK", t.prefix)
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return []ssh.AuthMethod{ssh.PublicKeysCallback(agent.NewClient(conn).Signers)}, nil
}

// passwordMethods gives the password in whichever way the server asks first, and
// only once: each wrong one counts towards locking the account.
func passwordMethods(password string) []ssh.AuthMethod {
	var given bool
	give := func() (string, error) {
		if given {
			return "", errors.New("the password was asked for again")
		}
		given = true
		return password, nil
	}
	answer := func(_, _ string, questions []string, _ []bool) (answers []string, err error) {
		answers = make([]string, len(questions))
		for i := range answers {
			if answers[i], err = give(); err != nil {
				return nil, err
			}
		}
		return answers, nil
	}
	return []ssh.AuthMethod{ssh.PasswordCallback(give), ssh.KeyboardInteractive(answer)}
}

// credentials names what a login was tried with.
func (t Target) credentials() string {
	switch {
	case t.key.pem != "" && t.Password != "":
		return t.prefix + "key_file and " + t.prefix + "password"
	case t.key.pem != "":
		return t.prefix + "key_file"
	case t.Password != "":
		return t.prefix + "password"
	}
	return "the agent's keys"
}
