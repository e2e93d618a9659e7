package config

import (
	"errors"
	"slices"

	"goproxy/value"
)

// ErrNeedsLookUp means that the state folder is given by an sdb:// URI.
var ErrNeedsLookUp = errors.New("the state folder must be looked up")

// StateDir returns [Config.StateDir] for the configuration in dir, and reads as
// little as it can: no other key's secret, and no file if the environment names
// the folder. So a bad edit does not hide a proxy that runs on as before.
func StateDir(dir string, getenv func(string) string) (_ string, err error) {
	defer value.Recover(&err)
	r, opts := newReader(dir, getenv), &value.Dict{}
	variables := slices.DeleteFunc(r.variables(), func(v variable) bool { return v.path[0] != "state_dir" && v.path[0] != "root_dir" })
	if !slices.ContainsFunc(variables, func(v variable) bool { return v.path[0] == "state_dir" }) {
		if opts, err = r.readAll(); err != nil {
			return "", err
		}
	}
	if err := r.overlay(opts, variables); err != nil {
		return "", err
	}
	folders := value.NewDict("state_dir", opts.Get("state_dir"), "root_dir", opts.Get("root_dir"))
	if withoutURIs(folders).Len() < folders.Len() {
		return "", ErrNeedsLookUp
	}
	if stateDir := r.stateDir(&decoder{doc: document{Dict: folders}}); stateDir != "" {
		return stateDir, nil
	}
	return r.defaultStateDir()
}
