package mastertest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/value"
)

// ChunkSize is how much of a file one reply holds. A real master's is larger.
const ChunkSize = 4096

// content is what the master serves and stores.
type content struct {
	pillars, tops, mine map[string]*value.Dict       // by id
	files               map[string]map[string]string // by environment and path
	opts                *value.Dict
	events              []Event
	returns             []*value.Dict
}

func newContent() content {
	return content{
		pillars: map[string]*value.Dict{}, tops: map[string]*value.Dict{}, mine: map[string]*value.Dict{},
		files: map[string]map[string]string{"base": {}},
		opts: value.NewDict(
			"renderer", "jinja|yaml", "failhard", false, "state_top", "top.sls", "state_top_saltenv", nil,
			"top_file_merging_strategy", "merge", "env_order", &value.List{}, "default_top", "base", "nodegroups", &value.Dict{},
			"state_auto_order", true, "state_events", false, "state_aggregate", false, "jinja_env", &value.Dict{},
			"jinja_sls_env", &value.Dict{}, "jinja_lstrip_blocks", false, "jinja_trim_blocks", false,
		),
	}
}

// SetPillar sets an id's pillar, which must not be changed after. A list under "_errors" marks it as broken.
func (m *Master) SetPillar(id string, pillar *value.Dict) {
	m.update(func() { m.pillars[id] = pillar })
}

// SetTops sets what master_tops give an id: lists of SLS names, by environment.
func (m *Master) SetTops(id string, tops *value.Dict) { m.update(func() { m.tops[id] = tops }) }

// SetOption sets one of the options that the master hands down.
func (m *Master) SetOption(name string, v any) { m.update(func() { m.opts.Set(name, v) }) }

// SetFile puts a file in an environment, such as "base".
func (m *Master) SetFile(env, name, text string) {
	m.update(func() {
		if m.files[env] == nil {
			m.files[env] = map[string]string{}
		}
		m.files[env][name] = text
	})
}

// RemoveFile takes a file from an environment.
func (m *Master) RemoveFile(env, name string) { m.update(func() { delete(m.files[env], name) }) }

// Mine returns a copy of what an id has in the mine, by function.
func (m *Master) Mine(id string) *value.Dict {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.mine[id].Copy()
}

// Event is one that a minion has fired.
type Event struct {
	ID, Tag string
	Data    any
}

// Events returns those with a tag, or all for "".
func (m *Master) Events(tag string) []Event {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.events), func(e Event) bool { return tag != "" && e.Tag != tag })
}

// AwaitEvent returns the first event with a tag, once there is one.
func (m *Master) AwaitEvent(tag string) Event {
	m.t.Helper()
	m.await("the event "+tag, func() bool { return slices.ContainsFunc(m.events, func(e Event) bool { return e.Tag == tag }) })
	return m.Events(tag)[0]
}

// Returns gives the load of each return of a job, in the order of their arrival.
func (m *Master) Returns(jid string) []*value.Dict {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.returns), func(load *value.Dict) bool { return load.Get("jid") != jid })
}

// AwaitReturn returns the load of an id's first return of a job, once there is one.
func (m *Master) AwaitReturn(jid, id string) (load *value.Dict) {
	m.t.Helper()
	m.await(fmt.Sprintf("%s to return the job %s", id, jid), func() bool {
		if i := slices.IndexFunc(m.returns, func(r *value.Dict) bool { return r.Get("jid") == jid && r.Get("id") == id }); i >= 0 {
			load = m.returns[i]
		}
		return load != nil
	})
	return load
}

func (c *content) pillarFor(r Request) *value.Dict {
	return data.Merge(c.pillars[r.ID].Copy(), dictOf(r.Load.Get("pillar_override")).Copy(), data.Merging{})
}

func (c *content) run(r Request) any {
	switch r.Command {
	case "_file_envs", "_file_list", "_dir_list", "_file_hash", "_serve_file":
		return c.serveFiles(r)
	case "_mine", "_mine_get", "_mine_delete", "_mine_flush":
		return c.serveMine(r)
	case "_master_opts":
		opts, roots := c.opts.Copy(), &value.Dict{}
		for _, env := range slices.Sorted(maps.Keys(c.files)) {
			roots.Set(env, &value.List{})
		}
		opts.Set("file_roots", roots)
		return opts
	case "_master_tops":
		return c.tops[r.ID].Copy()
	case "_return":
		c.returns = append(c.returns, r.Load)
		return nil
	case "_minion_event":
		events, isBatch := value.Items(r.Load.Get("events"))
		if !isBatch {
			events = []any{r.Load}
		}
		for _, e := range events {
			c.events = append(c.events, Event{ID: r.ID, Tag: value.Str(dictOf(e).Get("tag")), Data: dictOf(e).Get("data")})
		}
		return nil
	}
	return &value.Dict{}
}

func (c *content) serveFiles(r Request) any {
	files, name := c.files[value.Str(r.Load.Get("saltenv"))], value.Str(r.Load.Get("path"))
	text, exists := files[name]
	switch r.Command {
	case "_file_envs":
		return namesOf(c.files)
	case "_file_list":
		return namesOf(files)
	case "_dir_list":
		dirs := map[string]bool{}
		for name := range files {
			for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
				dirs[dir] = true
			}
		}
		return namesOf(dirs)
	case "_file_hash":
		if !exists {
			return ""
		}
		return value.NewDict("hash_type", "sha256", "hsum", fmt.Sprintf("%x", sha256.Sum256([]byte(text))))
	}
	if !exists {
		name = ""
	}
	from, _ := r.Load.Get("loc").(int)
	return value.NewDict("data", value.Bytes(text[min(from, len(text)):min(from+ChunkSize, len(text))]), "dest", name)
}

func namesOf[V any](named map[string]V) *value.List {
	return value.ListOf(slices.Sorted(maps.Keys(named)))
}

func (c *content) serveMine(r Request) any {
	if c.mine[r.ID] == nil || r.Command == "_mine_flush" || value.Truth(r.Load.Get("clear")) {
		c.mine[r.ID] = &value.Dict{}
	}
	switch r.Command {
	case "_mine":
		c.mine[r.ID].Update(dictOf(r.Load.Get("data")))
	case "_mine_delete":
		c.mine[r.ID].Delete(r.Load.Get("fun"))
	case "_mine_get":
		return c.mined(r.Load)
	}
	return true
}

// mined answers by id for one function, and by function and id for several.
func (c *content) mined(load *value.Dict) any {
	functions, isList := value.Items(load.Get("fun"))
	if !isList {
		functions, _ = value.Items(value.ListOf(strings.Split(value.Str(load.Get("fun")), ",")))
	}
	byFunction := &value.Dict{}
	for _, function := range functions {
		byID := &value.Dict{}
		for _, id := range slices.Sorted(maps.Keys(c.mine)) {
			if entry := c.mine[id].Get(function); c.mine[id].Has(function) && mayMatch(load, id) {
				if wrapped := dictOf(entry); wrapped.Has("__saltmine_acl__") {
					entry = wrapped.Get("__data__")
				}
				byID.Set(id, entry)
			}
		}
		if !isList && len(functions) == 1 {
			return byID
		} else if byID.Len() > 0 {
			byFunction.Set(function, byID)
		}
	}
	return byFunction
}
