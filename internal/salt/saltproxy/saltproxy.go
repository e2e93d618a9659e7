// Package saltproxy finds the salt-proxy processes on this host. It needs Linux's /proc.
//
// It goes by the process table, and by the event socket that each salt-proxy
// listens on, which also shows where other users' processes are hidden. Neither
// outlives its process, as a pid file does.
package saltproxy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"goproxy/internal/salt/config"
)

const defaultDir = "/etc/salt"

// Process is a running salt-proxy.
type Process struct {
	PID          int
	ID           string
	IsDeltaproxy bool
}

// Processes returns the salt-proxies that a configuration is meant to replace: those
// that have its folder, its root_dir or one of its masters. Any other belongs to
// another installation of Salt, where the same id may be another device.
func Processes(cfg *config.Config) (found []Process) {
	ours := cfg.SaltProxy()
	all, _ := procfs.AllProcs() // there are none without /proc
	slices.SortFunc(all, func(a, b procfs.Proc) int { return a.PID - b.PID })
	type reading struct {
		config.SaltProxy
		isOurs bool
	}
	folders := map[string]reading{}
	for _, process := range all {
		words, _ := process.CmdLine() // it may have ended
		id, dir := parseCommand(words)
		if id == "" {
			continue
		}
		dir = configDir(process, dir)
		its, known := folders[dir]
		if !known {
			var err error
			its.SaltProxy, err = config.ReadSaltProxy(dir)
			sharesMaster := slices.ContainsFunc(its.Masters, func(address string) bool { return slices.Contains(ours.Masters, address) })
			its.isOurs = isSameFile(dir, cfg.Dir) || sharesMaster || (err == nil || dir == defaultDir) && isSameFile(its.Root, ours.Root)
			folders[dir] = its
		}
		if its.isOurs {
			found = append(found, Process{PID: process.PID, ID: cmp.Or(its.ID, id), IsDeltaproxy: its.IsDeltaproxy})
		}
	}
	return found
}

// parseCommand returns the --proxyid and the --config-dir of a command that runs salt-proxy.
func parseCommand(words []string) (id, dir string) {
	if len(words) == 1 { // a process that has set its title
		words = strings.Fields(words[0])
	}
	if len(words) > 0 && strings.HasPrefix(filepath.Base(words[0]), "python") {
		for words = words[1:]; len(words) > 0 && strings.HasPrefix(words[0], "-"); {
			words = words[1:]
		}
	}
	if len(words) == 0 || filepath.Base(words[0]) != "salt-proxy" {
		return "", ""
	}
	// Python takes any start of a long option that is not ambiguous.
	abbreviates := func(name, option string) bool { return len(name) > len("--p") && strings.HasPrefix(option, name) }
	for i, word := range words {
		name, argument, isJoined := strings.Cut(word, "=")
		if !isJoined && i+1 < len(words) {
			argument = words[i+1]
		}
		switch {
		case abbreviates(name, "--proxyid"):
			id = argument
		case abbreviates(name, "--config-dir"), word == "-c", word == "-dc":
			dir = argument
		case strings.HasPrefix(word, "-c"):
			dir = word[len("-c"):]
		}
	}
	return id, dir
}

// configDir returns a process's configuration folder, as far as its user lets us see.
func configDir(process procfs.Proc, given string) string {
	environment, _ := process.Environ()
	variable := func(name string) string {
		for _, entry := range environment {
			if text, ok := strings.CutPrefix(entry, name+"="); ok {
				return text
			}
		}
		return ""
	}
	dir := cmp.Or(given, variable("SALT_CONFIG_DIR"), defaultDir)
	if !filepath.IsAbs(dir) {
		current, _ := process.Cwd()
		if current == "/" { // -d has left the folder that it was started in
			current = cmp.Or(variable("PWD"), current)
		}
		return filepath.Join(cmp.Or(current, "/"), dir)
	}
	return filepath.Clean(dir)
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// Sockets are the paths of the event sockets that Salt's minions and proxies listen on, sorted.
type Sockets []string

// Listening returns those of this host.
func Listening() (found Sockets) {
	const accepts = 1 << 16 // the kernel's flag for a listener
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return nil
	}
	table, err := proc.NetUNIX()
	if err != nil {
		return nil
	}
	for _, socket := range table.Rows {
		if socket.Flags&accepts != 0 && strings.Contains(socket.Path, "/minion_event_") {
			found = append(found, socket.Path)
		}
	}
	slices.Sort(found)
	return found
}

// Of returns the socket of an id's salt-proxy in the folders that a configuration gives it, or "".
func (s Sockets) Of(ours config.SaltProxy, id string) string {
	digest := sha256.Sum256([]byte(id))
	name := fmt.Sprintf("minion_event_%x_pull.ipc", digest[:5])
	for _, dir := range ours.SocketDirs {
		for _, path := range []string{filepath.Join(dir, name), filepath.Join(dir, id, ".salt-unix", name), filepath.Join(dir, ".salt-unix", name)} {
			if _, found := slices.BinarySearch(s, path); found {
				return path
			}
		}
	}
	return ""
}
