package sshclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"time"

	"github.com/youmark/pkcs8"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"goproxy/drivers/internal/options"
)

// readKey checks key_file. A key is decrypted only at a login: that is slow by design, and hundreds
// of devices may name the same key. It is read anew then, since certificates are renewed under a running daemon.
func readKey(opts *options.Reader, prefix string) (path, passphrase string) {
	passphrase = opts.Text(prefix+"key_passphrase", "")
	text := opts.File(prefix + "key_file")
	if text == nil {
		return "", passphrase
	}
	_, err := parseKey(text, "")
	if _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); encrypted {
		if passphrase == "" {
			opts.Refuse(prefix+"key_file", fmt.Errorf("the key is encrypted; set %skey_passphrase", prefix))
		}
	} else if err != nil {
		opts.Refuse(prefix+"key_file", fmt.Errorf("must hold a private key: %w", err))
	}
	return opts.Path(prefix+"key_file", ""), passphrase
}

func parseKey(text []byte, passphrase string) (ssh.Signer, error) {
	if block, _ := pem.Decode(text); block != nil && block.Type == "ENCRYPTED PRIVATE KEY" {
		return decryptPKCS8(block.Bytes, passphrase)
	}
	signer, err := ssh.ParsePrivateKey(text)
	if _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); encrypted && passphrase != "" {
		return ssh.ParsePrivateKeyWithPassphrase(text, []byte(passphrase))
	}
	return signer, err
}

func decryptPKCS8(der []byte, passphrase string) (_ ssh.Signer, err error) {
	if passphrase == "" {
		return nil, &ssh.PassphraseMissingError{}
	}
	defer func() {
		if recover() != nil { // the library does not check lengths
			err = errors.New("the key is damaged")
		}
	}()
	key, err := pkcs8.ParsePKCS8PrivateKey(der, []byte(passphrase))
	if err != nil {
		return nil, err
	}
	return ssh.NewSignerFromKey(key)
}

func readText(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

func readPublicKey(path string) (ssh.PublicKey, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey(text) //nolint:dogsled // the rest is for authorized_keys
	return key, err
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

// plain returns a certificate's key, or any other key as it is.
func plain(key ssh.PublicKey) ssh.PublicKey {
	if certificate, ok := key.(*ssh.Certificate); ok {
		return certificate.Key
	}
	return key
}

// A keyring is the keys that one login offers.
type keyring struct {
	signers []ssh.Signer
	// remarks may explain a refusal.
	remarks []string
}

// keys opens key_file, or else whichever of the IdentityFiles it can and the agent, which is kept until the context ends.
func (t Target) keys(ctx context.Context) (ring keyring, _ error) {
	files := t.host.IdentityFiles
	if t.keyFile != "" {
		files = []string{t.keyFile}
	}
	var listed []ssh.PublicKey
	for _, path := range files {
		public, err := ring.open(path, t.passphrase)
		if err != nil && t.keyFile != "" {
			return ring, fmt.Errorf("cannot open optional_args:%skey_file with %[1]skey_passphrase: %w", t.prefix, err)
		}
		listed = append(listed, public...)
	}
	if t.keyFile == "" && t.OffersKey() {
		for _, signer := range ring.askAgent(ctx, t.host.Agent) {
			isListed := slices.ContainsFunc(listed, func(key ssh.PublicKey) bool { return sameKey(key, plain(signer.PublicKey())) })
			isNew := !slices.ContainsFunc(ring.signers, func(s ssh.Signer) bool { return sameKey(s.PublicKey(), signer.PublicKey()) })
			if isNew && (isListed || !t.host.IdentitiesOnly) {
				ring.signers = append(ring.signers, signer)
			}
		}
	}
	certificates := slices.Clone(t.host.CertificateFiles)
	for _, path := range files {
		certificates = append(certificates, path+"-cert.pub")
	}
	for _, path := range slices.Backward(certificates) {
		ring.certify(path)
	}
	return ring, nil
}

// open adds the key in a file. Where it cannot, the agent may have that key, so it still returns what it can learn of the public half.
func (r *keyring) open(path, passphrase string) (public []ssh.PublicKey, _ error) {
	text, err := readText(path)
	if err == nil {
		var signer ssh.Signer
		if signer, err = parseKey(text, passphrase); err == nil {
			r.signers = append(r.signers, signer)
			return []ssh.PublicKey{signer.PublicKey()}, nil
		}
	}
	if !errors.Is(err, fs.ErrNotExist) {
		r.remarks = append(r.remarks, fmt.Sprintf("cannot open %s: %v", path, err))
	}
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok && locked.PublicKey != nil {
		public = append(public, locked.PublicKey)
	}
	for _, path := range []string{path, path + ".pub"} {
		if key, err := readPublicKey(path); err == nil {
			public = append(public, key)
		}
	}
	return public, err
}

func (r *keyring) askAgent(ctx context.Context, socket string) (signers []ssh.Signer) {
	conn, err := (&net.Dialer{}).DialContext(ctx, "unix", cmp.Or(socket, os.Getenv("SSH_AUTH_SOCK")))
	if err == nil {
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		signers, err = agent.NewClient(conn).Signers()
	}
	if err != nil {
		r.remarks = append(r.remarks, "no SSH agent answers at "+cmp.Or(socket, "$SSH_AUTH_SOCK"))
	}
	return signers
}

// certify puts the certificate in a file first. As in OpenSSH, one that is of no use does not stop a login by the bare key.
func (r *keyring) certify(path string) {
	key, err := readPublicKey(path)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	if certificate, ok := key.(*ssh.Certificate); ok {
		if certificate.ValidBefore < uint64(max(0, time.Now().Unix())) {
			r.remarks = append(r.remarks, "the certificate "+path+" has expired")
		}
		for _, signer := range r.signers {
			if certified, err := ssh.NewCertSigner(certificate, signer); err == nil {
				r.signers = slices.Insert(r.signers, 0, certified)
				return
			}
		}
	}
	r.remarks = append(r.remarks, path+" holds no certificate for these keys")
}
