// Command pack turns binaries that the Makefile has built into what users install.
//
//	pack FLAGS image ARCH       dist/goproxy-image.tar, which docker loads
//	pack FLAGS python ARCH      dist/goproxy-python-image.tar, which adds bin/python_ARCH
//	pack FLAGS root ARCH        the image's files in bin/root, for the Dockerfile
//	pack FLAGS dist OS_ARCH...  archives, packages and checksums in dist/
//
// It runs in the checkout's top folder, and reads bin/OS_ARCH/goproxy and
// bin/completions. The same inputs give the same bytes.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// release is what all artefacts of one build have in common.
type release struct {
	version string    // as 'goproxy version' prints it
	time    time.Time // of every file
	out     string    // the folder for the artefacts
}

func main() {
	var r release
	flag.StringVar(&r.version, "version", "devel", "the version, as git describes it")
	flag.StringVar(&r.out, "out", "dist", "the `folder` to write to")
	epoch := flag.Int64("epoch", 0, "the time of every file, in `seconds` since 1970")
	flag.Parse()
	r.time = time.Unix(*epoch, 0).UTC()
	if err := r.run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(1)
	}
}

func (r release) run(args []string) error {
	switch {
	case len(args) == 2 && args[0] == "image":
		return r.writeImage(args[1])
	case len(args) == 2 && args[0] == "python":
		return r.writePythonImage(args[1])
	case len(args) == 2 && args[0] == "root":
		return r.writeRoot(args[1])
	case len(args) >= 2 && args[0] == "dist":
		return r.writeDist(args[1:])
	}
	return errors.New("give 'image ARCH', 'python ARCH', 'root ARCH' or 'dist OS_ARCH...'")
}

func binaryFor(system, arch string) string {
	return filepath.Join("bin", system+"_"+arch, "goproxy")
}

// save writes one artefact, and says so.
func (r release) save(name string, content []byte) error {
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	path := filepath.Join(r.out, name)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		return err
	}
	fmt.Printf("%5.1f MB  %s\n", float64(len(content))/1e6, path)
	return nil
}
