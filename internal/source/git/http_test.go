package git

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"goproxy/internal/source/git/gittest"
	"goproxy/internal/testkit"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func withOneFile(t *testing.T) *gittest.Repo {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("master", gittest.Files{"f": "text"})
	return repo
}

func TestHTTPS(t *testing.T) {
	repo := withOneFile(t)
	repo.RequireLogin("u", "hush")
	server := httptest.NewUnstartedServer(repo)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	testkit.WriteFile(t, authority, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	trusting, inURL := oneRemote+"gitfs_ca_bundle: "+authority+"\n", strings.Replace(server.URL, "//", "//u:hush@", 1)
	for _, c := range []struct{ url, settings, cause string }{
		{inURL, oneRemote, "name its authority's certificate in ca_bundle"},
		{inURL, oneRemote + "gitfs_ssl_verify: false", ""},
		{inURL, trusting, ""},
		{server.URL, trusting, "give the remote a user and a password"},
		{server.URL, trusting + "gitfs_user: u\ngitfs_password: hush", ""},
		{server.URL, trusting + "gitfs_user: u\ngitfs_password: hush2", "check the user and the password"},
	} {
		s := mustOpen(t, t.TempDir(), c.url+"/a.git", c.settings)
		if err := s.fetch(); c.cause != "" {
			wantError(t, err, c.cause)
		} else if wantText(t, s.files(), "base", "f", "text"); s.host.Feeds()[0].Name != "git "+server.URL+"/a.git" ||
			strings.Contains(testkit.ReadFile(t, s.onDisk("manifest.json")[0]), "hush") {
			t.Errorf("the password is in the manifest, or in %s", s.host.Feeds()[0].Name)
		}
	}
}

func TestASharedPasswordGoesOnlyToServersThatAsk(t *testing.T) {
	repo := withOneFile(t)
	public := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("a public server has been sent the password")
		}
		repo.ServeHTTP(w, r)
	})
	const settings = oneRemote + "gitfs_user: u\ngitfs_password: hush\ngitfs_insecure_auth: true"
	fetched(t, public, settings)
	repo.RequireLogin("u", "hush")
	s := fetched(t, repo.URL(), settings)
	before := repo.Requests()
	if testkit.Must(t, s.fetch()); repo.Requests() != before+1 {
		t.Errorf("a later fetch took %d requests", repo.Requests()-before)
	}
}

func TestRedirects(t *testing.T) {
	repo := withOneFile(t)
	repo.RequireLogin("u", "hush")
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/old/"):
			http.Redirect(w, r, strings.Replace(r.RequestURI, "old", "new", 1), http.StatusMovedPermanently)
		case strings.HasPrefix(r.URL.Path, "/away/"):
			http.Redirect(w, r, repo.URL()+refsPath, http.StatusFound)
		default:
			repo.ServeHTTP(w, r)
		}
	})
	url = strings.Replace(url, "//", "//u:hush@", 1)
	wantError(t, mustOpen(t, t.TempDir(), url+"/away", oneRemote).fetch(), "leads to another host")
	if repo.Requests() > 0 {
		t.Error("the other server has been asked")
	}
	wantText(t, fetched(t, url+"/old", oneRemote).files(), "base", "f", "text")
}

func TestProxyFromTheEnvironment(t *testing.T) {
	repo := withOneFile(t)
	s := mustOpen(t, t.TempDir(), "http://git.invalid/a.git", oneRemote, "http_proxy", serve(t, repo.ServeHTTP))
	testkit.Must(t, s.fetch())
	wantText(t, s.files(), "base", "f", "text")
}

func TestNoCutReplyPassesForAWholeOne(t *testing.T) {
	repo := withOneFile(t)
	repo.Branch("zone", "master")
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		var keep, whole atomic.Int64
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			reply := httptest.NewRecorder()
			if repo.ServeHTTP(reply, r); r.Method == method {
				whole.Store(int64(reply.Body.Len()))
				reply.Body.Truncate(min(int(keep.Load()), reply.Body.Len()))
			}
			_, _ = reply.Body.WriteTo(w)
		})
		s := mustOpen(t, t.TempDir(), url, oneRemote)
		for ; s.fetch() != nil; keep.Add(1) {
			if keep.Load() > whole.Load() || len(s.onDisk("manifest.json")) > 0 {
				t.Fatalf("%s, %d of %d bytes: %v", method, keep.Load(), whole.Load(), s.view().Stale)
			}
		}
		if keep.Load() != whole.Load() {
			t.Errorf("%s: %d of %d bytes have passed", method, keep.Load(), whole.Load())
		}
	}
}

func TestAPackThatCannotStandAloneIsFetchedWhole(t *testing.T) {
	repo := withOneFile(t)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(strings.NewReader(string(body))); strings.Contains(string(body), "have ") {
			_, _ = io.WriteString(w, "0008NAK\nPACK\x00\x00\x00\x02\x00\x00\x00\x01")
		} else {
			repo.ServeHTTP(w, r)
		}
	})
	s := fetched(t, url, oneRemote)
	repo.Commit("master", gittest.Files{"f": "new"})
	testkit.Must(t, s.fetch())
	wantText(t, s.files(), "base", "f", "new")
}

func TestASilentServerTimesOut(t *testing.T) {
	t.Parallel()
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	wantError(t, mustOpen(t, t.TempDir(), url, oneRemote+"gitfs_timeout: 1").fetch(), "its timeout of 1s")
}
