package sshclient

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// authMethods offers the keys and then the password.
func (t Target) authMethods(ring keyring) (methods []ssh.AuthMethod, _ error) {
	if len(ring.signers) > 0 {
		methods = append(methods, ssh.PublicKeys(ring.signers...))
	}
	if t.Password != "" {
		methods = append(methods, passwordMethods(t.Password)...)
	}
	if methods == nil {
		return nil, fmt.Errorf("there is no %spassword or %[1]skey_file, and no key in %s%s", t.prefix, t.keySources(), ring.explanation())
	}
	return methods, nil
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
	var tried []string
	if t.keyFile != "" {
		tried = append(tried, t.prefix+"key_file")
	} else if t.OffersKey() {
		tried = append(tried, "the keys in "+t.keySources())
	}
	if t.Password != "" {
		tried = append(tried, t.prefix+"password")
	}
	return strings.Join(tried, " and ")
}

func (t Target) keySources() string {
	return strings.Join(slices.Concat(t.host.IdentityFiles, []string{"the agent"}), " or ")
}

func (r keyring) explanation() string {
	return strings.Join(slices.Concat([]string{""}, r.remarks), "; ")
}
