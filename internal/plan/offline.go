package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"goproxy/internal/backup"
	"goproxy/internal/fileio"
	"goproxy/internal/job"
	"goproxy/proxy"
)

// maxConfig is the size of the largest file that is read as a config.
const maxConfig = 64 << 20

// ErrOffline is why an offline plan is not saved.
var ErrOffline = errors.New("an offline plan is an estimate, and cannot be saved for applying; plan against the devices for that")

// Configs are the stored configs that an offline plan goes by. They remember which were asked for.
type Configs struct {
	// Folder is empty for goproxy's own backups.
	Folder string
	files  map[string][]string // by their names with, and then without, an extension

	mu             sync.Mutex
	oldest, newest time.Time
	missing        []string
}

// ConfigsIn finds the files in a folder and its subfolders, but for hidden ones such as .git.
func ConfigsIn(folder string) (*Configs, error) {
	c := &Configs{Folder: folder, files: map[string][]string{}}
	if info, err := os.Stat(folder); err != nil {
		return nil, fmt.Errorf("%s: %w", folder, fileio.WithoutPath(err))
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", folder)
	}
	return c, fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", folder, err)
		}
		switch name := entry.Name(); {
		case path != "." && name[0] == '.' && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir():
			path = filepath.Join(folder, path)
			c.files[name] = append(c.files[name], path)
			if extension := filepath.Ext(name); isExtension(extension) {
				stem := strings.TrimSuffix(name, extension) + "/"
				c.files[stem] = append(c.files[stem], path)
				if id, err := url.QueryUnescape(stem); err == nil && id != stem { // as the git mirror names it
					c.files[id] = append(c.files[id], path)
				}
			}
		}
		return nil
	})
}

// isExtension keeps the file of the device leaf1.dc2 from passing for that of leaf1.
func isExtension(extension string) bool {
	return slices.Contains([]string{".cfg", ".conf", ".config", ".txt", ".eos", ".ios", ".nxos", ".junos", ".set"}, strings.ToLower(extension))
}

// Find is a [proxy.ConfigSource].
func (c *Configs) Find(device string, backups backup.Log) (proxy.StoredConfig, error) {
	config, at, err := c.read(device, backups)
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, isMissing := errors.AsType[noConfig](err); isMissing {
		c.missing = append(c.missing, device)
	} else if err == nil {
		if c.oldest.IsZero() || at.Before(c.oldest) {
			c.oldest = at
		}
		if at.After(c.newest) {
			c.newest = at
		}
	}
	return config, err
}

// noConfig reports a device without a config.
type noConfig struct{ error }

// read also returns when the device is last known to have had the config.
func (c *Configs) read(device string, backups backup.Log) (_ proxy.StoredConfig, at time.Time, _ error) {
	if c.Folder != "" {
		return c.readFile(device)
	}
	version, config, err := backups.Latest()
	if errors.Is(err, backup.ErrNoVersion) {
		err = noConfig{errors.New("there is no stored config; take one with 'goproxy backup', or give a folder with --configs")}
	}
	if err != nil {
		return proxy.StoredConfig{}, at, err
	}
	at = version.Time
	if status, err := backups.Status(); err == nil && status.Latest == version.Number && status.Checked.After(at) {
		at = status.Checked
	}
	return proxy.StoredConfig{Text: config.Text, Place: fmt.Sprintf("version %d", version.Number), Driver: version.Driver}, at, nil
}

func (c *Configs) readFile(device string) (_ proxy.StoredConfig, at time.Time, _ error) {
	paths := slices.Concat(c.files[device], c.files[device+"/"])
	if len(paths) == 0 {
		return proxy.StoredConfig{}, at, noConfig{fmt.Errorf("there is no config in %s: no file has the device's id for its name", c.Folder)}
	} else if len(paths) > 1 {
		return proxy.StoredConfig{}, at, fmt.Errorf("several files may be its config: %s", strings.Join(paths, ", "))
	}
	info, err := os.Stat(paths[0])
	if err != nil {
		return proxy.StoredConfig{}, at, err
	}
	text, err := fileio.ReadText(paths[0], maxConfig)
	if err != nil {
		return proxy.StoredConfig{}, at, fmt.Errorf("%s: %w", paths[0], fileio.WithoutPath(err))
	}
	return proxy.StoredConfig{Text: text, Place: paths[0]}, info.ModTime(), nil
}

// Times returns those of the oldest and the newest config that was read, which are zero if none was.
func (c *Configs) Times() (oldest, newest time.Time) { return c.oldest.UTC(), c.newest.UTC() }

// AgeBasis says what those times rest on.
func (c *Configs) AgeBasis() string {
	if c.Folder == "" {
		return "when each device was last seen to have its config"
	}
	return "the times of the files; a git checkout or a copy renews those, so the configs may be older"
}

// Missing returns the devices that were asked for, and have no config.
func (c *Configs) Missing() []string {
	return slices.SortedFunc(slices.Values(c.missing), job.CompareIDs)
}
