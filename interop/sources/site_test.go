//go:build interop

package sources

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/user"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

// goproxyBinary returns the path of this checkout's binary. TestMain sets it.
var goproxyBinary func(*testing.T) string

func TestMain(m *testing.M) { harness.Main(m, &goproxyBinary) }

// site is one configuration folder for both programs, with its roots in salt/ and pillar/.
// goproxy reads its files "proxy" and "master". salt-call reads "minion", which includes "master".
type site struct {
	t   *testing.T
	ctx context.Context
	dir string
	env []string // more variables, for both programs
}

// newSite returns a site whose devices need no switch. master is YAML, as for [site.configure].
func newSite(t *testing.T, master string) *site {
	s := &site{t: t, ctx: harness.Lifetime(t), dir: t.TempDir()}
	account, err := user.Current()
	testkit.Must(t, err)
	testkit.Must(t, harness.Settings{
		"include": "master", "root_dir": s.path("salt-root"), "user": account.Username, "file_client": "local",
		"enable_fqdns_grains": false, "enable_gpu_grains": false, "metadata_server_grains": false, "fileserver_list_cache_time": 0,
	}.Write(s.path("minion")))
	s.write("proxy", "proxy: {proxytype: dummy}\nstate_dir: state\nlock_dir: locks\n")
	s.configure(master)
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

// write writes a file of the site. $DIR in the text stands for the site's folder.
func (s *site) write(name, text string) {
	testkit.WriteFile(s.t, s.path(name), strings.ReplaceAll(text, "$DIR", s.dir))
}

// configure writes the file "master" anew. It adds the roots, unless the text has its own.
func (s *site) configure(master string) {
	for key, folder := range map[string]string{"file_roots": "salt", "pillar_roots": "pillar"} {
		if !strings.Contains("\n"+master, "\n"+key+":") {
			master += fmt.Sprintf("\n%s: {base: [$DIR/%s]}\n", key, folder)
		}
	}
	s.write("master", master)
}

// answer is what a call gave for its device.
type answer struct {
	result any    // from JSON, with numbers as written; nil if none was printed
	failed bool   // by the exit code
	said   string // all output
}

// salt runs a function through `salt-call --local`. Each call costs over a second of CPU.
func (s *site) salt(id string, words ...string) answer {
	return s.run("local", harness.Salt3006.Program("salt-call"), slices.Concat([]string{"--local", "--id", id, "--retcode-passthrough"}, words))
}

// goproxy runs a function through `goproxy call`.
func (s *site) goproxy(id string, words ...string) answer {
	return s.run(id, goproxyBinary(s.t), slices.Concat([]string{"call", "--device", id, "--show-secrets"}, words))
}

// run runs a program on the site, and takes the result from under a key of its output.
func (s *site) run(key, program string, args []string) answer {
	ctx, cancel := context.WithTimeout(s.ctx, harness.Timeout)
	defer cancel()
	cmd := harness.Command(ctx, program, append(args, "-c", s.dir, "--out", "json")...)
	cmd.Env = slices.Concat(cmd.Env, []string{"HOME=" + s.path("home"), "GOPROXY_OPT_TREE_QUIET_SECONDS=0"}, s.env)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	var results map[string]any
	decoder := json.NewDecoder(bytes.NewReader(stdout))
	decoder.UseNumber()          // 1 and 1.0 differ in a template
	_ = decoder.Decode(&results) // what is no JSON shows in said
	return answer{result: results[key], failed: err != nil, said: fmt.Sprintf("%s%s(%v)", stdout, &stderr, err)}
}

// same requires that a function succeeds in both programs with equal results, and returns that as one line of JSON with sorted keys.
func (s *site) same(id string, words ...string) string {
	s.t.Helper()
	theirs, ours := s.salt(id, words...), s.goproxy(id, words...)
	if theirs.failed || ours.failed || theirs.result == nil || !reflect.DeepEqual(theirs.result, ours.result) {
		s.t.Fatalf("%s %q\nSalt:\n%s\ngoproxy:\n%s", id, words, theirs.said, ours.said)
	}
	text, err := json.Marshal(ours.result)
	testkit.Must(s.t, err)
	return string(text)
}
