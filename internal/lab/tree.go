package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"goproxy/examples"
)

// The files that a lab owns, and rewrites at every start.
const (
	generatedFile   = "pillar/lab.json"
	certificateFile = "lab-ca.pem"
)

// marker tells a lab's generated file from a user's file of the same name.
const marker = "goproxy lab"

// generated is what the example's pillar needs to know about the running switches.
type generated struct {
	By          string           `json:"generated_by"`
	Transport   string           `json:"transport,omitempty"`
	CAFile      string           `json:"ca_file,omitempty"`
	Fingerprint string           `json:"fingerprint,omitempty"`
	Ports       map[string]int   `json:"ports"`
	Logins      map[string]login `json:"logins,omitempty"` // in a mixed lab, in place of Transport

	certificate []byte // for CAFile
}

type login struct {
	Driver    string `json:"driver"`
	Transport string `json:"transport"`
	SSHPort   int    `json:"ssh_port,omitempty"`
}

// checkFolder keeps the lab out of a folder that holds anything else, such as a production tree.
func checkFolder(dir string, mixed bool) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read the lab's folder: %w", err)
	}
	if len(entries) == 0 {
		return nil
	}
	var earlier generated
	data, err := os.ReadFile(filepath.Join(dir, generatedFile))
	if err != nil || json.Unmarshal(data, &earlier) != nil || earlier.By != marker {
		return fmt.Errorf("%s is not empty and is not a lab's folder (no lab wrote %s in it): choose a new or empty folder", dir, generatedFile)
	}
	if mixed != (earlier.Logins != nil) {
		return fmt.Errorf("%s holds the example tree for other platforms (a lab of only eos has its own): choose a new or empty folder", dir)
	}
	return nil
}

func writeTree(dir string, values generated) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return fmt.Errorf("find the lab's folder: %w", err)
	}
	values.By = marker
	if values.certificate != nil {
		values.CAFile = filepath.Join(dir, certificateFile)
	}
	data, err := json.MarshalIndent(values, "", "  ")
	if err != nil {
		return fmt.Errorf("encode %s: %w", generatedFile, err)
	}
	// The marked file goes first, so that a start that is cut short leaves a folder that the next accepts.
	if err := replaceFile(filepath.Join(dir, generatedFile), append(data, '\n')); err != nil {
		return err
	}
	if values.certificate != nil {
		if err := replaceFile(values.CAFile, values.certificate); err != nil {
			return err
		}
	}
	tree := examples.Fabric()
	if values.Logins != nil {
		tree = examples.Mixed()
	}
	_, err = examples.Write(dir, tree)
	return err
}

// replaceFile swaps in the new content whole, because a proxy may be reading the tree.
func replaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temporary := path + ".new"
	if err := os.WriteFile(temporary, data, 0o644); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
