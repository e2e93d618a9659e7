package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/goreleaser/nfpm/v2"
	"github.com/goreleaser/nfpm/v2/deb"
	"github.com/goreleaser/nfpm/v2/files"
	"github.com/goreleaser/nfpm/v2/rpm"
)

// family is what differs between distributions.
type family struct {
	packager     nfpm.Packager
	userTools    string // the package that has useradd
	zshFunctions string
}

// packages returns the .deb and the .rpm by their files' names.
func (r release) packages(arch string) (map[string][]byte, error) {
	built := map[string][]byte{}
	for _, f := range []family{
		{deb.Default, "passwd", "/usr/share/zsh/vendor-completions"},
		{rpm.DefaultRPM, "shadow-utils", "/usr/share/zsh/site-functions"},
	} {
		info := r.describe(f, arch)
		name := f.packager.ConventionalFileName(info)
		var file bytes.Buffer
		if err := f.packager.Package(info, &file); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		built[name] = file.Bytes()
	}
	return built, nil
}

func (r release) describe(f family, arch string) *nfpm.Info {
	file := func(source, destination string, mode fs.FileMode) *files.Content {
		return &files.Content{Source: source, Destination: destination, FileInfo: &files.ContentFileInfo{Mode: mode, MTime: r.time}}
	}
	return nfpm.WithDefaults(&nfpm.Info{
		Name: "goproxy", Arch: arch, Version: r.packageVersion(), VersionSchema: "none", Release: "1", MTime: r.time,
		Section: "net", Priority: "optional", Maintainer: "The goproxy authors",
		Description: "Runs Salt states, pillar and Jinja against network switches\nOne static binary in the place of Salt's NAPALM proxy minion.",
		Overridables: nfpm.Overridables{
			Depends: []string{f.userTools},
			Contents: files.Contents{
				file(binaryFor("linux", arch), "/usr/bin/goproxy", 0o755),
				file("deploy/systemd/goproxy.service", "/usr/lib/systemd/system/goproxy.service", 0o644),
				file("deploy/systemd/goproxy@.service", "/usr/lib/systemd/system/goproxy@.service", 0o644),
				file("bin/completions/goproxy.bash", "/usr/share/bash-completion/completions/goproxy", 0o644),
				file("bin/completions/goproxy.zsh", f.zshFunctions+"/_goproxy", 0o644),
				file("bin/completions/goproxy.fish", "/usr/share/fish/vendor_completions.d/goproxy.fish", 0o644),
				file("README.md", "/usr/share/doc/goproxy/README.md", 0o644),
				file("CHANGELOG.md", "/usr/share/doc/goproxy/CHANGELOG.md", 0o644),
				file("docs/*.md", "/usr/share/doc/goproxy/docs/", 0o644),
			},
			Scripts: nfpm.Scripts{PostInstall: "tools/pack/scripts/postinstall.sh", PreRemove: "tools/pack/scripts/preremove.sh"},
			RPM:     nfpm.RPM{BuildHost: "localhost"},
		},
	})
}

// packageVersion rewrites git's description so that dpkg and rpm sort it rightly:
// a pre-release before its release, later commits after it, and untagged ones by time.
func (r release) packageVersion() string {
	described := regexp.MustCompile(`^v?(\d+(?:\.\d+)+)(?:-([a-z]+\.?\d+))?(?:[-+](.+))?$`)
	punctuation := regexp.MustCompile(`[^0-9A-Za-z]+`)
	parts := described.FindStringSubmatch(r.version)
	if parts == nil {
		parts = []string{r.version, "0.0.0", "", r.time.Format("20060102150405.") + r.version}
	}
	number, preRelease, since := parts[1], parts[2], punctuation.ReplaceAllString(parts[3], ".")
	return number + strings.TrimSuffix("~"+preRelease, "~") + strings.TrimSuffix("+"+since, "+")
}
