package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// writeDist writes an archive for each platform, packages for those of Linux, and the checksums.
func (r release) writeDist(platforms []string) error {
	artefacts := map[string][]byte{}
	for _, platform := range platforms {
		system, arch, ok := strings.Cut(platform, "_")
		if !ok {
			return fmt.Errorf("%q is no platform: write it as linux_amd64", platform)
		}
		folder := fmt.Sprintf("goproxy_%s_%s", strings.TrimPrefix(r.version, "v"), platform)
		archive, err := r.archive(folder, system, arch)
		if err != nil {
			return err
		}
		artefacts[folder+".tar.gz"] = archive
		if system == "linux" {
			packages, err := r.packages(arch)
			if err != nil {
				return err
			}
			maps.Copy(artefacts, packages)
		}
	}
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(artefacts)) {
		if err := r.save(name, artefacts[name]); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(artefacts[name]), name)
	}
	return r.save("SHA256SUMS", sums)
}

// archive puts the binary and what goes with it into one folder.
func (r release) archive(folder, system, arch string) ([]byte, error) {
	binary, err := os.ReadFile(binaryFor(system, arch))
	if err != nil {
		return nil, err
	}
	entries := []entry{{path: path.Join(folder, "goproxy"), mode: 0o755, content: binary}}
	patterns := []string{"README.md", "CHANGELOG.md", "docs/*.md", "bin/completions/*"}
	if system == "linux" {
		patterns = append(patterns, "deploy/systemd/*.service")
	}
	for _, pattern := range patterns {
		sources, _ := filepath.Glob(pattern)
		if len(sources) == 0 {
			return nil, fmt.Errorf("%s: %w", pattern, fs.ErrNotExist)
		}
		for _, source := range sources {
			content, err := os.ReadFile(source)
			if err != nil {
				return nil, err
			}
			entries = append(entries, entry{path: path.Join(folder, strings.TrimPrefix(source, "bin/")), mode: 0o644, content: content})
		}
	}
	return r.tarGz(entries)
}
