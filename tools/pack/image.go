package main

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const (
	// maxImageSize bounds the image's file, whose layer is compressed, in bytes.
	maxImageSize = 25_000_000
	// nonRoot is the user and the group, the same as in the distroless images.
	nonRoot = 65532
	volume  = "/var/lib/goproxy"
)

// imageConfig is what the Dockerfile's stage static says too.
func imageConfig(version string) v1.Config {
	return v1.Config{
		Labels: map[string]string{"org.opencontainers.image.title": "goproxy", "org.opencontainers.image.version": version},
		Env: []string{
			"PATH=/",
			"TMPDIR=" + volume,
			"GOPROXY_CONFIG_DIR=/etc/goproxy",
			"GOPROXY_OPT_STATE_DIR=" + volume + "/state",
			"GOPROXY_OPT_LOCK_DIR=" + volume + "/locks",
		},
		User:    fmt.Sprintf("%d:%[1]d", nonRoot),
		Volumes: map[string]struct{}{volume: {}},
		Healthcheck: &v1.HealthConfig{
			Test:     []string{"CMD", "/goproxy", "health"},
			Interval: 30 * time.Second, Timeout: 5 * time.Second, StartPeriod: time.Minute,
		},
		Entrypoint: []string{"/goproxy"},
		Cmd:        []string{"run"},
	}
}

func imageFiles(binary []byte) []entry {
	const folder = fs.ModeDir | 0o755
	return []entry{
		{path: "etc", mode: folder},
		{path: "etc/goproxy", mode: folder},
		{path: "etc/group", mode: 0o644, content: fmt.Appendf(nil, "root:x:0:\ngoproxy:x:%d:\n", nonRoot)},
		{path: "etc/passwd", mode: 0o644, content: fmt.Appendf(nil, "root:x:0:0::/:/sbin/nologin\ngoproxy:x:%d:%[1]d::%s:/sbin/nologin\n", nonRoot, volume)},
		{path: "etc/ssl", mode: folder},
		{path: "etc/ssl/certs", mode: folder},
		{path: "etc/ssl/certs/ca-certificates.crt", mode: 0o644, content: caRoots()},
		{path: "goproxy", mode: 0o755, content: binary},
		{path: "var", mode: folder},
		{path: "var/lib", mode: folder},
		{path: volume[1:], mode: folder, owner: nonRoot},
	}
}

// caRoots returns Mozilla's roots as go.mod pins them, without those that it
// trusts only in part: a PEM file cannot say so.
func caRoots() (text []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}

func (r release) writeImage(arch string) error {
	binary, err := os.ReadFile(binaryFor("linux", arch))
	if err != nil {
		return err
	}
	file, err := r.image(arch, r.static(binary))
	if err != nil {
		return err
	}
	return r.save("goproxy-image.tar", file)
}

// recipe is what tells one image from another.
type recipe struct {
	tag     string
	config  v1.Config
	layers  [][]entry
	maxSize int
}

func (r release) static(binary []byte) recipe {
	return recipe{"latest", imageConfig(r.version), [][]entry{imageFiles(binary)}, maxImageSize}
}

// image returns the file that 'docker load' reads.
func (r release) image(arch string, of recipe) ([]byte, error) {
	created := v1.Time{Time: r.time}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: arch, Created: created, Config: of.config, RootFS: v1.RootFS{Type: "layers"},
	})
	if err != nil {
		return nil, err
	}
	for _, entries := range of.layers {
		layer, err := r.layer(entries)
		if err != nil {
			return nil, err
		}
		if image, err = mutate.Append(image, mutate.Addendum{Layer: layer, History: v1.History{Created: created, CreatedBy: "make image"}}); err != nil {
			return nil, err
		}
	}
	tag, err := name.NewTag("goproxy:" + of.tag)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	if err := tarball.Write(tag, image, &file); err != nil {
		return nil, err
	}
	if file.Len() >= of.maxSize {
		return nil, fmt.Errorf("the image has %d bytes, and must stay under %d", file.Len(), of.maxSize)
	}
	return file.Bytes(), nil
}

func (r release) layer(entries []entry) (v1.Layer, error) {
	files, err := r.tarGz(entries)
	if err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil })
}

// writeRoot lays the image's files out. It leaves their owners to the Dockerfile.
func (r release) writeRoot(arch string) error {
	binary, err := os.ReadFile(binaryFor("linux", arch))
	if err != nil {
		return err
	}
	for _, e := range imageFiles(binary) {
		path := filepath.Join(r.out, e.path)
		if e.mode.IsDir() {
			err = os.MkdirAll(path, e.mode)
		} else {
			err = os.WriteFile(path, e.content, e.mode)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
