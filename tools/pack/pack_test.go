package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestTheDockerfileAgrees(t *testing.T) {
	text, err := os.ReadFile("../../Dockerfile")
	if err != nil {
		t.Fatal(err)
	}
	build, last, _ := strings.Cut(string(text), "FROM scratch AS static\n")

	config, want := imageConfig("$VERSION"), []string{"ARG VERSION=devel"}
	add := func(format string, args ...any) { want = append(want, fmt.Sprintf(format, args...)) }
	for _, label := range slices.Sorted(maps.Keys(config.Labels)) {
		add("LABEL %s=%s", label, config.Labels[label])
	}
	for _, e := range imageFiles(nil) {
		if !strings.Contains(e.path, "/") {
			add("COPY --from=build /src/bin/root/%s /%[1]s", e.path)
		}
		if chown := fmt.Sprintf("chown %d:%[1]d bin/root/%s\n", e.owner, e.path); e.owner != 0 && !strings.Contains(build, chown) {
			t.Errorf("the build stage lacks: %s", chown)
		}
	}
	for _, variable := range config.Env {
		add("ENV %s", variable)
	}
	add("USER %s", config.User)
	for path := range config.Volumes {
		add("VOLUME %s", path)
	}
	words := func(command []string) []byte {
		text, _ := json.Marshal(command)
		return text
	}
	check := config.Healthcheck
	add("HEALTHCHECK --interval=%v --timeout=%v --start-period=%v %s %s", check.Interval, check.Timeout, check.StartPeriod, check.Test[0], words(check.Test[1:]))
	add("ENTRYPOINT %s", words(config.Entrypoint))
	add("CMD %s", words(config.Cmd))
	add("FROM static AS python")
	add("COPY --from=debian /python /")
	for _, variable := range pythonEnv() {
		add("ENV %s", variable)
	}
	add("FROM static")
	if unpack := "RUN tools/unpack-python.sh $TARGETARCH /python\n"; !strings.Contains(build, unpack) {
		t.Errorf("the stage debian lacks: %s", unpack)
	}
	got := slices.DeleteFunc(strings.Split(last, "\n"), func(line string) bool { return line == "" || line[0] == '#' })
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the images' stages (-make image +Dockerfile):\n%s", diff)
	}
}

func TestAnImageThatIsTooLargeIsRefused(t *testing.T) {
	binary := make([]byte, maxImageSize)
	rand.Read(binary)
	if _, err := (release{}).image("amd64", release{}.static(binary)); err == nil || !strings.Contains(err.Error(), "must stay under 25000000") {
		t.Errorf("got %v", err)
	}
}

func TestPackageVersions(t *testing.T) {
	for described, want := range map[string]string{
		"v1.2.3":                 "1.2.3",
		"1.2":                    "1.2",
		"v1.2.3-dirty":           "1.2.3+dirty",
		"v1.2.3-4-gabc123":       "1.2.3+4.gabc123",
		"v1.2.3-rc.1":            "1.2.3~rc.1",
		"v1.2.3-rc1-4-gab-dirty": "1.2.3~rc1+4.gab.dirty",
		"1234567":                "0.0.0+19700101000100.1234567",
		"b9d8a35-dirty":          "0.0.0+19700101000100.b9d8a35.dirty",
	} {
		if got := (release{version: described, time: time.Unix(60, 0).UTC()}).packageVersion(); got != want {
			t.Errorf("%s: got %s, want %s", described, got, want)
		}
	}
}
