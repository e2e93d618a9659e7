package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"goproxy/internal/localfs"
	"goproxy/proxy"
	"goproxy/value"
)

// comment is a failure in Salt's own words.
type comment string

func (c comment) Error() string { return string(c) }

// target is the file or folder that a state manages.
type target struct {
	files localfs.FS
	path  string
	info  fs.FileInfo // nil if nothing is there yet
}

// newTarget looks at what is at path, and refuses a state that asks for another
// owner or for any of the unsupported arguments.
func newTarget(call *proxy.Call, st proxy.StateCall, path string, unsupported map[string]string) (target, error) {
	t := target{files: localfs.New(call.Config()), path: path}
	for key, v := range st.Extra.All() {
		if reason, ok := unsupported[value.Str(key)]; ok && value.Truth(v) {
			return t, fmt.Errorf("the argument '%s' is not supported: %s", key, reason)
		}
	}
	if !filepath.IsAbs(path) {
		return t, comment("Specified file " + path + " is not an absolute path")
	}
	var err error
	if t.info, err = lookAt(t.files, path); err != nil {
		return t, err
	}
	return t, t.checkOwner(st)
}

// checkOwner accepts a user and a group only if they hold without any change.
func (t target) checkOwner(st proxy.StateCall) error {
	uid, gid := os.Geteuid(), os.Getegid()
	if t.info != nil {
		uid, gid = localfs.Owner(t.info)
	}
	userName, groupName := strconv.Itoa(uid), strconv.Itoa(gid)
	if found, err := user.LookupId(userName); err == nil {
		userName = found.Username
	}
	if found, err := user.LookupGroupId(groupName); err == nil {
		groupName = found.Name
	}
	check := func(argument, name string, id int) error {
		if wanted := st.Text(argument); wanted != "" && wanted != name && wanted != strconv.Itoa(id) {
			return fmt.Errorf("goproxy does not change owners: the %s of %s can only be %s, not %s", argument, t.path, name, wanted)
		}
		return nil
	}
	return errors.Join(check("user", userName, uid), check("group", groupName, gid))
}

// makeParents makes the missing folders above the target. They get exactly the
// given mode, if there is one.
func (t target) makeParents(m mode) error {
	var missing []string
	for dir := filepath.Dir(t.path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := t.files.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
	}
	if len(missing) == 0 {
		return nil
	}
	if err := t.files.MkdirAll(missing[0], m.or(fs.ModePerm)); err != nil {
		return err
	}
	for _, dir := range missing {
		if err := m.set(t.files, dir); err != nil {
			return err
		}
	}
	return nil
}

// mode is permissions as chmod writes them. The zero mode leaves them alone.
type mode struct {
	bits  uint32
	given bool
}

// parseMode reads octal digits, which YAML may have taken for a decimal number.
func parseMode(argument string, written any) (mode, error) {
	if written == nil {
		return mode{}, nil
	}
	bits, err := strconv.ParseUint(strings.TrimPrefix(strings.Trim(value.Str(written), `"'`), "0o"), 8, 12)
	if err != nil {
		return mode{}, fmt.Errorf("%s must be octal digits such as '0644', not %s", argument, value.Repr(written))
	}
	return mode{bits: uint32(bits), given: true}, nil
}

// specialBits pairs chmod's highest digit with Go's flags.
func specialBits() map[uint32]fs.FileMode {
	return map[uint32]fs.FileMode{0o4000: fs.ModeSetuid, 0o2000: fs.ModeSetgid, 0o1000: fs.ModeSticky}
}

func modeOf(info fs.FileInfo) mode {
	m := mode{bits: uint32(info.Mode().Perm()), given: true}
	for bit, flag := range specialBits() {
		if info.Mode()&flag != 0 {
			m.bits |= bit
		}
	}
	return m
}

func (m mode) String() string { return fmt.Sprintf("%04o", m.bits) }

func (m mode) differsFrom(info fs.FileInfo) bool { return m.given && m != modeOf(info) }

// or returns the permissions to create something with.
func (m mode) or(fallback fs.FileMode) fs.FileMode {
	if m.given {
		return fs.FileMode(m.bits).Perm()
	}
	return fallback
}

// searchable returns the mode for the folders of a file: whoever has any right
// to the file may enter them.
func (m mode) searchable() mode {
	m.bits &= 0o777
	for shift := 0; shift < 9; shift += 3 {
		if m.bits>>shift&0o7 != 0 {
			m.bits |= 1 << shift
		}
	}
	return m
}

func (m mode) set(files localfs.FS, path string) error {
	if !m.given {
		return nil
	}
	flags := m.or(0)
	for bit, flag := range specialBits() {
		if m.bits&bit != 0 {
			flags |= flag
		}
	}
	return files.Chmod(path, flags)
}
