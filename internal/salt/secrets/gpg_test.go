package secrets

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lazy"
	"goproxy/internal/salt/salttest"
	"goproxy/value"
)

func TestDecryptsAsSaltDoes(t *testing.T) {
	key := newKey()
	s := must(load(t, salttest.Files{"gpgkeys/key.asc": key.armoured()}, nil))
	block := key.encrypt("hush")
	for name, c := range map[string]struct{ given, want any }{
		"trailing newlines go":  {key.encrypt("hush\n\n") + "\n", "hush"},
		"but only with a block": {"a\\nb\n\n", "a\\nb\n\n"},
		"within a text":         {"a " + key.encrypt("x\n") + " b " + key.encrypt("é"), "a x\n b é"},
		"on one line":           {strings.ReplaceAll(block, "\n", `\n`), "hush"},
		"indented":              {indented(block), "  hush"},
		"CRLF":                  {strings.ReplaceAll(block, "\n", "\r\n"), "hush"},
		"no blank line":         {strings.ReplaceAll(block, "\n\n", "\n"), "hush"},
		"binary":                {key.encrypt("\xff1"), value.Bytes("\xff1")},
		"nested":                {value.NewDict("a", value.NewList(1, block)), value.NewDict("a", value.NewList(1, "hush"))},
	} {
		if got, err := s.access().Decrypt(t.Context(), c.given, false); err != nil || !value.Equal(got, c.want) {
			t.Errorf("%s: got %s, %v; want %s", name, value.Repr(got), err, value.Repr(c.want))
		}
	}
	if got := must(s.access().Decrypt(t.Context(), `a\nb`, true)); got != "a\nb" {
		t.Errorf("translated newlines: got %q", got)
	}
}

func TestFindsKeys(t *testing.T) {
	key, other, locked := newKey(), newKey(), newKey()
	check(locked.EncryptPrivateKeys([]byte("hush phrase"), nil))
	const named = "gpg_key_file: key\n"
	type keyCase struct {
		key   testKey
		files salttest.Files
		fault string
	}
	cases := map[string]keyCase{
		"secring":    {key, salttest.Files{"gpgkeys/secring.gpg": other.binary() + key.binary(), "gpgkeys/gpg.conf": "batch"}, ""},
		"gpg_keydir": {key, salttest.Files{"goproxy.yml": "gpg_keydir: k", "k/a": other.armoured(), "k/b": key.armoured()}, ""},
		"master's":   {key, salttest.Files{"proxy": "", "master": "gpg_keydir: k", "k/b": key.armoured()}, ""},
		"binary":     {key, salttest.Files{"goproxy.yml": named, "key": key.binary()}, ""},
		"joined":     {key, salttest.Files{"goproxy.yml": named, "key": other.armoured() + "\n" + key.armoured()}, ""},
		"passphrase": {locked, salttest.Files{"goproxy.yml": named + "gpg_passphrase: sdb://e/P\ne: {driver: env}", "key": locked.armoured()}, ""},

		"locked":    {locked, salttest.Files{"goproxy.yml": named + "gpg_passphrase: hush", "key": locked.armoured()}, "gpg_passphrase is missing or wrong"},
		"other key": {key, salttest.Files{"gpgkeys/k": other.armoured()}, "does not hold the secret key " + key.id()},
		"no folder": {key, nil, "no such file or directory; set gpg_keydir"},
		"no key":    {key, salttest.Files{"goproxy.yml": named, "key": "hush"}, "no PGP PRIVATE KEY BLOCK"},
		"no gpg":    {key, salttest.Files{"gpgkeys/private-keys-v1.d/A.key": "x"}, "--armor --export-secret-keys > key.asc"},
	}
	for name, saved := range salttest.Encodings(key.armoured()) {
		cases[name] = keyCase{key, salttest.Files{"goproxy.yml": named, "key": saved}, ""}
	}
	t.Setenv("PATH", "")
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := must(load(t, c.files, map[string]string{"P": "hush phrase"}))
			got, err := s.access().Decrypt(t.Context(), c.key.encrypt("hush"), false)
			if c.fault != "" {
				wantError(t, err, c.fault)
			} else if err != nil || got != "hush" {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestAsksGPGOnceAndOnlyWhenNeeded(t *testing.T) {
	key := newKey()
	s := must(load(t, salttest.Files{
		"gpgkeys/private-keys-v1.d/A.key": "x", "exported": key.binary(), "runs": "",
		"bin/gpg": "#!/bin/sh\necho run >>runs\ncat exported\n",
	}, nil))
	check(os.Chmod("bin/gpg", 0o700))
	t.Setenv("PATH", s.config.Dir+"/bin:"+os.Getenv("PATH"))
	for i, text := range []string{"no block", key.encrypt("a"), key.encrypt("b")} {
		must(s.access().Decrypt(t.Context(), text, false))
		if runs := lineEnds(string(must(os.ReadFile("runs")))); runs != min(i, 1) {
			t.Errorf("after %d blocks, gpg has run %d times", i, runs)
		}
		s.store = s.store.Fresh()
	}
}

func TestDecryptsOnceAndConcealsEachTime(t *testing.T) {
	key := newKey()
	s := must(load(t, salttest.Files{"gpgkeys/key": key.binary()}, nil))
	block := key.encrypt("hush")
	must(s.access().Decrypt(t.Context(), block, false))
	check(os.Remove("gpgkeys/key"))
	s.store = s.store.Fresh()
	s.store.keyrings = lazy.Cache[keySource, *keyring]{}
	must(s.access().Decrypt(t.Context(), block, false))
	if diff := cmp.Diff([]string{"hush", "hush"}, s.concealed); diff != "" {
		t.Error(diff)
	}
}

func TestBadBlocksAreErrors(t *testing.T) {
	key := newKey()
	s := must(load(t, salttest.Files{"gpgkeys/key": key.binary()}, nil))
	block := key.encrypt("hush")
	raw := must(dearmour(strings.TrimSuffix(strings.TrimPrefix(block, beginMessage), endMessage)))
	raw[len(raw)-3] ^= 1
	for _, c := range []struct{ text, cause string }{
		{strings.TrimSuffix(block, endMessage), "it has no line " + endMessage},
		{strings.Replace(block, "\n\n", "\n\n!", 1), "not base64"},
		{armoured("PGP MESSAGE", string(raw)), "damaged"},
		{armoured("PGP MESSAGE", string(raw[:len(raw)/2])), "damaged"},
		{key.encrypt("\n"), "empty"},
	} {
		_, err := s.access().Decrypt(t.Context(), value.NewDict("a", value.NewList("one\n"+c.text)), false)
		wantError(t, err, "a:0: the gpg block cannot be decrypted", c.cause)
		if bad, ok := errors.AsType[*BlockError](err); !ok || bad.Line != 2 {
			t.Errorf("%s: got %#v, want an error on line 2", c.cause, bad)
		}
	}
}

func TestDecryptTextTracesLinesAndConcealsValues(t *testing.T) {
	key := newKey()
	s := must(load(t, salttest.Files{"gpgkeys/key": key.binary()}, nil))
	first, second := key.encrypt("b: 'it''s'\nc: [7]"), key.encrypt("{% if x %}\nd: hush")
	plain := must(s.access().DecryptText(t.Context(), "a: 1\n"+first+"\nz: 2\n"+second+"\nend: 3"))
	var lines []int
	for line := range lineEnds(plain.Text) + 1 {
		lines = append(lines, plain.SourceLine(line+1))
	}
	z := 3 + lineEnds(first)
	if diff := cmp.Diff([]int{1, 2, 2, z, z + 1, z + 1, z + 2 + lineEnds(second)}, lines); diff != "" {
		t.Error(diff)
	}
	for _, secret := range []string{"it's", "7", "hush"} {
		if !slices.Contains(s.concealed, secret) {
			t.Errorf("%q is not among the concealed %q", secret, s.concealed)
		}
	}
}

func TestDecryptPillar(t *testing.T) {
	key := newKey()
	s := must(load(t, salttest.Files{
		"gpgkeys/key": key.binary(),
		"goproxy.yml": "decrypt_pillar: [a|b, {c: gpg}, gone|x, left|x]\ndecrypt_pillar_delimiter: '|'",
	}, nil))
	block := key.encrypt("hush")
	pillar := value.NewDict("a", value.NewDict("b", block), "c", value.NewList(block), "left", block)
	check(s.access().DecryptPillar(t.Context(), s.config, pillar))
	if want := value.NewDict("a", value.NewDict("b", "hush"), "c", value.NewList("hush"), "left", block); !value.Equal(pillar, want) {
		t.Errorf("got %s", value.Repr(pillar))
	}
	wantError(t, s.access().DecryptPillar(t.Context(), s.config, value.NewDict("c", value.NewList(beginMessage))), "decrypt_pillar: c:0: ")
	_, err := load(t, salttest.Files{"goproxy.yml": "\ndecrypt_pillar: [a]\ndecrypt_pillar_default: nacl"}, nil)
	wantError(t, err, "goproxy.yml:2: decrypt_pillar: goproxy decrypts with gpg only")
}

func FuzzMessage(f *testing.F) {
	key := newKey()
	keys := &keyring{}
	check(keys.add([]byte(key.binary())))
	armour := strings.TrimSuffix(strings.TrimPrefix(key.encrypt("hush"), beginMessage), endMessage)
	f.Add(armour)
	f.Add(string(must(dearmour(armour))))
	f.Fuzz(func(t *testing.T, text string) {
		message, err := dearmour(text)
		if err != nil {
			message = []byte(text)
		}
		if plain, err := keys.decrypt(message); (err == nil) == (plain == "") {
			t.Errorf("got %q, %v", plain, err)
		}
	})
}
