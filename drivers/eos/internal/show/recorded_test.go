package show_test

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/gettertest"
	"goproxy/internal/lab"
	"goproxy/value"
)

// replay is an eAPI server that answers with a recorded case's files.
type replay struct {
	sync.Mutex
	files map[string]string
}

func (r *replay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.Lock()
	defer r.Unlock()
	var call struct {
		ID     string
		Params struct {
			Cmds   []string
			Format string
		}
	}
	if err := json.NewDecoder(request.Body).Decode(&call); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var results []any
	reply := map[string]any{"id": call.ID, "result": &results}
	for _, command := range call.Params.Cmds {
		output, recorded := r.files[gettertest.FileName(command)+"."+call.Params.Format]
		if command == "enable" {
			output = "{}"
		} else if !recorded {
			reply["error"] = map[string]any{"code": 1002, "data": append(results, map[string]any{"errors": []string{notRecorded}})}
			break
		}
		if call.Params.Format == "json" {
			results = append(results, json.RawMessage(output))
		} else {
			results = append(results, map[string]string{"output": output})
		}
	}
	_ = json.NewEncoder(w).Encode(reply) // the client reports a broken reply
}

const notRecorded = "not recorded"

func (r *replay) set(name, content string) {
	r.Lock()
	defer r.Unlock()
	r.files[name] = content
}

// eachCase calls test with a connection to each recorded case.
func eachCase(t *testing.T, test func(t *testing.T, getter string, conn drivers.Conn, r *replay)) {
	gettertest.EachRecording(t, "eos", func(t *testing.T, getter string, files map[string]string) {
		r := &replay{files: files}
		server, err := lab.Serve(r, nil)
		must(t, err)
		defer server.Close()
		conn, err := eos.Driver().New(drivers.Login{
			Host: "127.0.0.1", Username: "admin", Password: "admin", Timeout: time.Minute,
			Options: value.NewDict("transport", "http", "port", server.Port()),
		})
		must(t, err)
		defer conn.Close()
		test(t, getter, conn, r)
	})
}

func read(ctx context.Context, conn drivers.Conn, getter string) (any, error) {
	return gettertest.Device{Facts: conn.Facts, Getters: conn.(getters.Provider).Getters()}.Read(ctx, getter)
}

func TestRecordingsGiveNAPALMsResults(t *testing.T) {
	eachCase(t, func(t *testing.T, getter string, conn drivers.Conn, r *replay) {
		got, err := read(t.Context(), conn, getter)
		must(t, err)
		gettertest.Compare(t, r.files[gettertest.Expected], got)
	})
}

// A field is one member of an object in a reply.
type field struct {
	object *value.Dict
	key    any
}

var digits = regexp.MustCompile(`\d+`)

// collect groups fields by their path, so that Ethernet1's mtu is with Ethernet2's.
func collect(fields map[string][]field, path string, v any) {
	object, _ := v.(*value.Dict)
	for key, member := range object.All() {
		path := path + "/" + digits.ReplaceAllString(value.Str(key), "0")
		fields[path] = append(fields[path], field{object, key})
		collect(fields, path, member)
	}
	items, _ := value.Items(v)
	for _, item := range items {
		collect(fields, path, item)
	}
}

func TestNoMissingOrOddFieldFailsAGetter(t *testing.T) {
	odd := []any{nil, true, -1, 1.5, math.MaxFloat64, "", "odd text", value.NewList(nil, 1), value.NewDict("odd", nil)}
	tried := map[string]bool{} // cases share some of their replies
	eachCase(t, func(t *testing.T, getter string, conn drivers.Conn, r *replay) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, name := range slices.Sorted(maps.Keys(r.files)) {
			recorded := r.files[name]
			if filepath.Ext(name) != ".json" || name == gettertest.Expected || tried[getter+recorded] {
				continue
			}
			tried[getter+recorded] = true
			reply, err := value.ParseJSON(recorded)
			must(t, err)
			try := func(what string) {
				text, err := value.FormatJSON(reply, value.JSONStyle{})
				must(t, err)
				r.set(name, text)
				// Another reply may lead to another command.
				if _, err := read(t.Context(), conn, getter); err != nil && !strings.Contains(err.Error(), notRecorded) {
					t.Errorf("%s, with %s: %v", name, what, err)
				}
			}
			fields := map[string][]field{}
			collect(fields, "", reply)
			for _, path := range slices.Sorted(maps.Keys(fields)) {
				if testing.Short() && random.IntN(10) > 0 {
					continue
				}
				f := fields[path][random.IntN(len(fields[path]))]
				was, _ := f.object.Delete(f.key)
				try("no " + path)
				f.object.Set(f.key, odd[random.IntN(len(odd))])
				try(path + " = " + value.Repr(f.object.Get(f.key)))
				f.object.Set(f.key, was)
			}
			r.set(name, recorded)
		}
	})
}
