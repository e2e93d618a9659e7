package wire

import (
	"crypto/x509"
	"encoding/pem"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"

	"goproxy/internal/salt/salttest"
)

// filesIn returns the permissions of a folder's files, by name.
func filesIn(t *testing.T, dir string) map[string]fs.FileMode {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	modes := map[string]fs.FileMode{}
	for _, entry := range entries {
		info, err := entry.Info()
		must(t, err)
		modes[entry.Name()] = info.Mode()
	}
	return modes
}

func TestTokensAndFingerprintsAreSalts(t *testing.T) {
	branches := map[bool]bool{}
	for _, pair := range recorded(t).Keys {
		keys, err := LoadKeys(salttest.Chdir(t, salttest.Files{privateFile: pair.Private, publicFile: pair.Public}), 2048)
		must(t, err)
		check(t, "token", []byte(keys.token), pair.Token)
		for _, text := range []string{pair.Public, strings.TrimSpace(pair.Public), strings.ReplaceAll(pair.Public, "\n", "\r\n")} {
			check(t, "fingerprint", Fingerprint(text), pair.Finger)
		}
		branches[pair.Mirrored] = true
	}
	check(t, "branches of X9.31", len(branches), 2)
}

func TestKeyFilesAsPeopleSaveThem(t *testing.T) {
	pair := recorded(t).Keys[0]
	key, err := parsePrivate(pair.Private)
	must(t, err)
	pkcs8, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	cases := map[string]salttest.Files{
		"no public key": {privateFile: pair.Private},
		"PKCS#8":        {privateFile: string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: pkcs8}))},
		"stray lines":   {privateFile: "\n" + strings.ReplaceAll(pair.Private, "\n", " \n") + "\n"},
	}
	for name, private := range salttest.Encodings(pair.Private) {
		cases[name] = salttest.Files{privateFile: private, publicFile: salttest.Encodings(pair.Public)[name]}
	}
	for name, files := range cases {
		t.Run(name, func(t *testing.T) {
			keys, err := LoadKeys(salttest.Chdir(t, files), 2048)
			must(t, err)
			check(t, "token", []byte(keys.token), pair.Token)
			check(t, "the text that is sent", strings.TrimSpace(keys.public), strings.TrimSpace(pair.Public))
		})
	}
}

func TestBadKeyFilesAreNamedAndLeftAlone(t *testing.T) {
	ours, other := recorded(t).Keys[0], recorded(t).Keys[1]
	for _, c := range []struct {
		files salttest.Files
		want  string
	}{
		{salttest.Files{privateFile: ours.Private, publicFile: other.Public}, "minion.pub is not the public half of minion.pem"},
		{salttest.Files{privateFile: ours.Private, publicFile: ""}, "minion.pub is not the public half of minion.pem"},
		{salttest.Files{privateFile: ours.Private[:500]}, "minion.pem: it holds no RSA private key"},
		{salttest.Files{privateFile: ours.Public}, "minion.pem: it holds no RSA private key"},
		{salttest.Files{publicFile: ours.Public}, "minion.pem is missing"},
	} {
		dir := salttest.Chdir(t, c.files)
		before := filesIn(t, dir)
		_, err := LoadKeys(dir, 2048)
		checkError(t, "LoadKeys", err, c.want)
		check(t, "files", filesIn(t, dir), before)
	}
}

func TestRacingCreatorsGetOneKey(t *testing.T) {
	dir := t.TempDir() + "/pki/proxy"
	keys, faults := make([]*Keys, 6), make([]error, 6)
	var creators sync.WaitGroup
	for i := range keys {
		creators.Go(func() { keys[i], faults[i] = LoadKeys(dir, 1024) })
	}
	creators.Wait()
	for i, k := range keys {
		must(t, faults[i])
		check(t, "token", k.token, keys[0].token)
		check(t, "public key", k.public, keys[0].public)
	}
	check(t, "files", filesIn(t, dir), map[string]fs.FileMode{privateFile: 0o400, publicFile: 0o644})
}
