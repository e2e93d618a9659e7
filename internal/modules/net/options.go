package net

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"goproxy/netconfig"
	"goproxy/templates"
	"goproxy/value"
)

// loadOptions are how a text is to be loaded.
type loadOptions struct {
	netconfig.Change // without its timer, and at first without its text
	debug            bool
	// hold keeps the text for a later commit.
	hold bool
	// commitAt, unless it is zero, puts the commit off.
	commitAt time.Time
	// commitAsked is the argument that gave commitAt, as it was written.
	commitAsked string
	revert      timeArg
	// state names the state that loads the text, if there is one, and position is where it is written.
	state    string
	position templates.Position
	// claim has what the state owns.
	claim netconfig.Claim
	// mayDefer and diffUnused are those of the [state.Call].
	mayDefer, diffUnused bool
}

func (m loadOptions) isTimed() bool { return !m.commitAt.IsZero() || m.revert.isSet() }

// loadParams are the parameters that every loading function has, in Salt's order.
func loadParams() value.Params {
	return value.Params{
		value.Optional("test", false), value.Optional("commit", true), value.Optional("debug", false), value.Optional("replace", false),
		value.Optional("commit_in", nil), value.Optional("commit_at", nil), value.Optional("revert_in", nil), value.Optional("revert_at", nil),
	}
}

// allowLockout is our own parameter, and comes after Salt's.
func allowLockout() value.Param { return value.Optional("allow_lockout", false) }

// readOptions reads the arguments of [loadParams] and [allowLockout] through get.
func readOptions(get func(name string) any) (loadOptions, error) {
	if get("test") == "" { // as from a shell variable that is not set
		return loadOptions{}, errors.New("test must be True or False, not empty")
	}
	now := time.Now()
	replace, replaceErr := readSwitch("replace", get("replace"))
	commit, commitErr := readSwitch("commit", get("commit"))
	lockout, lockoutErr := readSwitch("allow_lockout", get("allow_lockout"))
	later, laterErr := readTimeArg("commit", get, now)
	revert, revertErr := readTimeArg("revert", get, now)
	if err := cmp.Or(replaceErr, commitErr, lockoutErr, laterErr, revertErr); err != nil {
		return loadOptions{}, err
	}
	m := loadOptions{Change: netconfig.Change{Replace: replace, AllowLockout: lockout}, debug: value.Truth(get("debug")), hold: !commit, revert: revert}
	if later.isSet() {
		m.commitAt, m.commitAsked = now.Add(later.from(now)), value.Repr(value.Tuple{get("commit_in"), get("commit_at")})
	}
	switch {
	case m.hold && (later.isSet() || revert.isSet()):
		return loadOptions{}, errors.New("with commit: False there is no commit to put off or to revert")
	case later.isSet() && revert.isSet() && revert.from(m.commitAt) <= 0:
		return loadOptions{}, errors.New("revert_at comes before the commit")
	}
	return m, nil
}

// readSwitch reads an argument on which the fate of a config depends. Salt takes
// any text for true, "false" too.
func readSwitch(name string, v any) (bool, error) {
	if text, isText := v.(string); isText && text != "" && !strings.EqualFold(text, "true") {
		return false, fmt.Errorf("%s must be True or False, not the text '%s'", name, text)
	}
	return value.Truth(v), nil
}
