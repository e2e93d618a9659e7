package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"goproxy/internal/salt/config"
	"goproxy/value"
)

// ScheduleUser starts the user of a scheduled job, and the entry's name follows.
const ScheduleUser = "schedule:"

// namesIn lists the returners of one setting: a list, or names with commas between them.
func namesIn(cfg *config.Config, key string) (names []string) {
	setting := cfg.Opts.Get(key)
	for _, item := range value.ZeroOrMany(setting) {
		for name := range strings.SplitSeq(value.Str(item), ",") {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

func jobCaches(cfg *config.Config) []string {
	return slices.Concat(namesIn(cfg, "master_job_cache"), namesIn(cfg, "ext_job_cache"))
}

// returnersOf lists the returners that are to hear of a request, each once.
func returnersOf(cfg *config.Config, request Request) []string {
	all := slices.Concat(jobCaches(cfg), namesIn(cfg, "return"), request.Returners)
	if strings.HasPrefix(request.User, ScheduleUser) {
		all = append(all, namesIn(cfg, "schedule_returner")...)
	}
	return value.Unique(all)
}

// checkReturners refuses a configuration that names a returner which cannot do its part.
func (t *Table) checkReturners(cfg *config.Config) error {
	for _, key := range []string{"master_job_cache", "ext_job_cache", "return", "schedule_returner"} {
		for _, name := range namesIn(cfg, key) {
			err := t.CheckReturner(cfg, name)
			if returner, ok := t.returners[name]; ok && strings.HasSuffix(key, "_job_cache") {
				err = errors.Join(returner.checkJobCache(), err)
			}
			if err != nil {
				position, _ := cfg.Position(key)
				return &config.Error{Position: position, Err: fmt.Errorf("the setting '%s': %w", key, err)}
			}
		}
	}
	return nil
}

// LackedReturners lists those that the configuration names for results, and the table lacks.
func (t *Table) LackedReturners(cfg *config.Config) []string {
	names := value.Unique(slices.Concat(namesIn(cfg, "return"), namesIn(cfg, "schedule_returner")))
	return slices.DeleteFunc(names, func(name string) bool { return t.Has(ReturnerKind, name) })
}

// CheckReturner returns an error unless there is a returner of this name, and cfg
// gives it the options that it needs.
func (t *Table) CheckReturner(cfg *config.Config, name string) error {
	returner, err := t.returners[name], t.Check(ReturnerKind, name)
	if err != nil {
		return fmt.Errorf("%w (looked among %s)", err, t.returnerPlaces(cfg, name))
	}
	if returner.Configure != nil {
		if _, err := returner.Configure(cfg); err != nil {
			return fmt.Errorf("the returner '%s': %w", name, err)
		}
	}
	return nil
}

func (t *Table) returnerPlaces(cfg *config.Config, name string) string {
	builtIn := slices.DeleteFunc(slices.Sorted(maps.Keys(t.returners)), func(name string) bool { return t.returners[name].Source != "" })
	var folders []string
	for _, dir := range cfg.ModuleDirs {
		folders = append(folders, filepath.Join(dir, "returners"))
	}
	for _, root := range cfg.FileRoots {
		for _, dir := range root.Folders {
			folders = append(folders, filepath.Join(dir, "_returners"))
		}
	}
	return fmt.Sprintf("the built-in %s, and for %s.star in %s", strings.Join(builtIn, ", "), name, strings.Join(folders, ", "))
}

func (r Returner) checkJobCache() error {
	lacking := slices.DeleteFunc([]string{"save_load", "get_load", "prep_jid"}, func(name string) bool { return slices.Contains(r.Others, name) })
	if len(lacking) == 0 {
		return nil
	}
	where := cmp.Or(r.Source, "built in")
	return fmt.Errorf("the returner '%s' (%s) lacks %s, which a job cache needs; name it under 'return' instead", r.Name, where, strings.Join(lacking, ", "))
}
