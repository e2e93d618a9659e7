package tree

import (
	"cmp"
	"io/fs"
	"sync"
)

// Mode is a file's st_mode, such as 0o100644.
type Mode int

// ModeOf returns that of a regular file.
func ModeOf(info fs.FileInfo) Mode {
	mode := 0o100000 | Mode(info.Mode().Perm())
	for flag, bit := range map[fs.FileMode]Mode{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000} {
		if info.Mode()&flag != 0 {
			mode |= bit
		}
	}
	return mode
}

// Mode returns that of the file at a salt:// URL, which need not be text. If there is none, the error is [fs.ErrNotExist].
func (s *Snapshot) Mode(env, url string) (Mode, error) {
	env, name := splitURL(env, url)
	name, err := cleanName(name)
	if err != nil {
		return 0, err
	}
	return s.mode(cmp.Or(env, Base), name)
}

func (d *disk) mode(env, name string) (Mode, error) {
	if e := d.environment(env); e != nil {
		if found := e.lookup(name); found != nil && found.info != nil {
			return ModeOf(found.info), nil
		} else if found != nil {
			return 0, found.err
		}
	}
	return 0, fs.ErrNotExist
}

func (c *committed) mode(env, name string) (Mode, error) {
	if e := c.environment(env); e != nil {
		return e.Mode(name)
	}
	return 0, fs.ErrNotExist
}

func (s *served) mode(env, name string) (Mode, error) {
	ask, _ := s.modes.LoadOrStore([2]string{env, name}, sync.OnceValues(func() (Mode, error) { return s.server.Mode(env, name) }))
	return ask.(func() (Mode, error))()
}

func (l *layered) mode(env, name string) (Mode, error) {
	for _, layer := range l.layers {
		if mode, err := layer.mode(env, name); err != fs.ErrNotExist { //nolint:errorlint // a broken link wraps it, and is reported
			return mode, err
		}
	}
	return 0, fs.ErrNotExist
}
