package net

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"goproxy/internal/salt/data"
	"goproxy/proxy"
)

// checksum is a hash in lower-case hex, whose length tells its kind. It is empty if none was given.
type checksum string

// algorithm returns the kind of hash, or "" for a length that Salt does not know.
func (c checksum) algorithm() string {
	return map[int]string{32: "md5", 40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}[len(c)]
}

func (c checksum) verify(content []byte) error {
	got, err := data.Digest(c.algorithm(), content)
	if err == nil && got != string(c) {
		return fmt.Errorf("its %s hash is %s, not %s", c.algorithm(), got, c)
	}
	return err
}

// parseChecksum reads HEX or KIND=HEX.
func parseChecksum(text string) (checksum, bool) {
	kind, digits, named := strings.Cut(strings.ToLower(text), "=")
	if !named {
		digits = kind
	}
	sum := checksum(strings.TrimSpace(digits))
	name := sum.algorithm()
	_, err := hex.DecodeString(string(sum))
	return sum, err == nil && name != "" && (!named || strings.TrimSpace(kind) == name)
}

// checksum returns the hash that the source must have.
func (s source) checksum(ctx context.Context, call *proxy.Call, saltenv string) (checksum, error) {
	if sum, ok := parseChecksum(s.hash); ok || s.hash == "" {
		return sum, nil
	}
	if !strings.Contains(s.hash, "://") && !filepath.IsAbs(s.hash) {
		return "", fmt.Errorf("the hash of %s must be an md5, sha1, sha224, sha256, sha384 or sha512 hash, "+
			"alone or as in sha256=HASH, or the URL of a file of hashes", shown(s.url))
	}
	file, err := open(ctx, call, saltenv, s.hash)
	if err != nil {
		return "", err
	}
	if sum := pickChecksum(file.Text, s.hashName, shown(s.url)); sum != "" {
		return sum, nil
	}
	return "", fmt.Errorf("%s holds no hash", file.Path)
}

// pickChecksum chooses from a file of hashes as Salt does: that of the given name,
// or else that of the URL's file, or else the first.
func pickChecksum(listing, name, url string) checksum {
	var byName, byURL, first checksum
	marks := strings.NewReplacer("*", " ", "(", " ", ")", " ") // which the tools put around a name
	for line := range strings.Lines(listing) {
		sum := checksumIn(line)
		if sum == "" {
			continue
		}
		words := " " + strings.Join(strings.Fields(marks.Replace(line)), " ") + " "
		if name != "" && strings.Contains(words, " "+name+" ") {
			byName = cmp.Or(byName, sum)
		}
		if base := path.Base(url) + " "; strings.Contains(words, " "+base) || strings.Contains(words, "/"+base) {
			byURL = cmp.Or(byURL, sum)
		}
		first = cmp.Or(first, sum)
	}
	return cmp.Or(byName, byURL, first)
}

func checksumIn(line string) checksum {
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if sum, ok := parseChecksum(word); ok {
			return sum
		}
	}
	return ""
}
