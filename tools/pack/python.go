package main

import (
	"io/fs"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// maxPythonImageSize is [maxImageSize] for the image with Python.
const maxPythonImageSize = 60_000_000

// pythonEnv is what the image with Python sets beyond the first. Its PATH takes the place of that one's.
func pythonEnv() []string {
	return []string{"PATH=/:/usr/local/bin:/usr/bin", "GOPROXY_OPT_PYTHON=/usr/bin/python3"}
}

func pythonConfig(version string) v1.Config {
	config := imageConfig(version)
	config.Env = append(pythonEnv(), config.Env[1:]...)
	return config
}

// writePythonImage writes the first image with a second layer, which tools/unpack-python.sh has laid out.
func (r release) writePythonImage(arch string) error {
	binary, err := os.ReadFile(binaryFor("linux", arch))
	if err != nil {
		return err
	}
	python, err := filesIn(os.DirFS(filepath.Join("bin", "python_"+arch)))
	if err != nil {
		return err
	}
	file, err := r.image(arch, recipe{"python", pythonConfig(r.version), [][]entry{imageFiles(binary), python}, maxPythonImageSize})
	if err != nil {
		return err
	}
	return r.save("goproxy-python-image.tar", file)
}

// filesIn returns all that is in a folder, sorted, as root's.
func filesIn(folder fs.FS) (entries []entry, _ error) {
	err := fs.WalkDir(folder, ".", func(path string, found fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		info, err := found.Info()
		if err != nil {
			return err
		}
		e := entry{path: path, mode: info.Mode()}
		switch {
		case e.mode.IsRegular():
			e.content, err = fs.ReadFile(folder, path)
		case !e.mode.IsDir():
			e.target, err = fs.ReadLink(folder, path)
		}
		entries = append(entries, e)
		return err
	})
	return entries, err
}
