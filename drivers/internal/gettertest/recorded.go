package gettertest

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/value"
)

// Expected is the name of the file with a case's result.
const Expected = "expected_result.json"

var notInFileName = regexp.MustCompile(`[^a-zA-Z0-9]`)

// FileName returns the name of a command's recording, without its extension.
func FileName(command string) string { return notInFileName.ReplaceAllString(command, "_") }

// EachRecording calls test with the files of each of a platform's recorded cases.
func EachRecording(t *testing.T, platform string, test func(t *testing.T, getter string, files map[string]string)) {
	dirs := testkit.Recordings(t, "getters/"+platform+"/*/*")
	for _, dir := range dirs {
		getter := filepath.Base(filepath.Dir(dir))
		t.Run(getter+"/"+filepath.Base(dir), func(t *testing.T) {
			files := map[string]string{}
			paths, _ := filepath.Glob(dir + "/*")
			for _, path := range paths {
				files[filepath.Base(path)] = testkit.ReadFile(t, path)
			}
			test(t, getter, files)
		})
	}
	t.Logf("%d recorded cases ran", len(dirs))
}

// Compare reports each place where a result differs from the expected JSON, in which "..." matches anything.
func Compare(t *testing.T, expected string, got any) {
	want, err := value.ParseJSON(expected)
	testkit.Must(t, err)
	text, err := value.FormatJSON(got, value.JSONStyle{}) // as recorded, where every key is text
	testkit.Must(t, err)
	got, err = value.ParseJSON(text)
	testkit.Must(t, err)
	compare(t, "", want, got)
}

func compare(t *testing.T, path string, want, got any) {
	wantDict, isDict := want.(*value.Dict)
	gotDict, _ := got.(*value.Dict)
	wantItems, isList := value.Items(want)
	gotItems, _ := value.Items(got)
	switch {
	case want == "...":
	case value.TypeName(got) == "float" && value.Equal(want, got): // NAPALM passes on a switch's 31 where it promises 31.0
	case isDict && gotDict != nil && wantDict.Len() == gotDict.Len():
		for key, v := range wantDict.All() {
			if !gotDict.Has(key) {
				t.Errorf("%s lacks %v", path, key)
			}
			compare(t, fmt.Sprint(path, "/", key), v, gotDict.Get(key))
		}
	case isList && len(wantItems) > 0 && len(wantItems) == len(gotItems):
		for i := range wantItems {
			compare(t, fmt.Sprint(path, "/", i), wantItems[i], gotItems[i])
		}
	case value.Repr(want) != value.Repr(got):
		t.Errorf("%s is %s, want %s", path, value.Repr(got), value.Repr(want))
	}
}
