package state

import (
	"fmt"

	"goproxy/proxy"
	"goproxy/value"
)

// TestKey returns the name of the grain or pillar key that makes state runs dry, as in Salt, or "".
// The configuration's test key comes first, so then there is none.
func TestKey(call *proxy.Call) string {
	switch {
	case call.Config().Test:
	case call.Grains().Get("test") == true:
		return "the grain 'test'"
	case call.Pillar().Get("test") == true:
		return "the top-level pillar key 'test'"
	}
	return ""
}

// TestKeyCure says what to do about a [TestKey].
const TestKeyCure = "rename or remove that key, or give test=False for a real run"

// ByDefault returns the call for a state run that has no test argument. A [TestKey] may be there for
// another purpose, so a real run that it has made dry must fail with unasked if it leaves a change unmade.
func ByDefault(call *proxy.Call) (_ *proxy.Call, unasked error) {
	switch key := TestKey(call); {
	case key == "" && !call.Config().Test:
		return call, nil
	case call.DryRun():
	case key == "":
		call.Note("this is a dry run, since the configuration has test: true")
	default:
		call.Note("this is a dry run, since " + key + " is true")
		unasked = fmt.Errorf("nothing was changed, since %s is true, which makes every state run a dry run; %s", key, TestKeyCure)
	}
	return call.AsDryRun(), unasked
}

// hasPending reports whether a state of a dry run would change something.
func hasPending(results *value.Dict) bool {
	for _, v := range results.All() {
		if result, _ := v.(*value.Dict); result.Has("result") && result.Get("result") == nil {
			return true
		}
	}
	return false
}
