// Package external is the contract of the sources that lie outside the roots: gitfs, each kind of
// ext_pillar, and a roster that a server keeps.
//
// A source is opened once for each reading of the configuration, and opening contacts nothing. It then
// gives each snapshot a view, which all jobs of that snapshot share from many goroutines. A view gives the same
// answer each time that it is asked. What cannot be had whole is an error, and no error holds a credential.
package external

import (
	"context"
	"errors"

	"goproxy/internal/redact"
	"goproxy/internal/salt/render"
	"goproxy/internal/salt/tree"
	"goproxy/value"
)

// ErrNoCopy marks a repository that has never been fetched.
var ErrNoCopy = errors.New("there is no copy of it")

// ErrTooEarly marks data that cannot be had before the device has told its grains. The later entries still run, for the login.
var ErrTooEarly = errors.New("it depends on the device's grains")

// ErrModule marks the failure of a user's module. Before the device has told its grains, it may or may not be for want of those.
var ErrModule = errors.New("a module in _pillar has failed")

// FileServer gives the view of states and templates for a snapshot. It contacts nothing.
type FileServer func() Checkout

// Checkout is what a view has of git repositories, at one commit of each ref. The zero value has none.
type Checkout struct {
	// Trees are the files, in the order in which they are searched. They are the same pointers until a ref moves.
	Trees []*tree.Snapshot
	// Commits returns those that serve a job with this saltenv and pillarenv. Either may be empty.
	Commits func(saltenv, pillarenv string) []string
	// Refs is a digest of every ref that is served and its commit, the same in any process.
	Refs string
	// Stale is why the last fetch failed, if it did. It may wrap [ErrNoCopy].
	Stale error
}

// Pillar is one entry of ext_pillar. It gives the view for a snapshot, and contacts nothing.
type Pillar func() PillarView

// PillarView is an entry of ext_pillar within one snapshot.
type PillarView struct {
	// Read returns a device's data, which is the caller's to change. It may be nil. Beside
	// the error of a file, it may return what the sound files gave.
	Read func(context.Context, Query) (*value.Dict, error)
	// AnyText reports whether a test holds for one of the templates that Read renders, beside those in
	// its Trees. It tells whether the data may depend on grains. It is nil if there are none.
	AnyText func(test func(text string) bool) bool
	// HasEnv reports whether the entry serves a pillarenv, which the pillar roots may then lack. If it is nil, its Trees tell.
	HasEnv func(pillarenv string) bool
	Checkout
}

// Roster is an inventory that a server keeps. It gives the view for a snapshot, and contacts nothing.
type Roster func() RosterView

// RosterView is a [Roster] within one snapshot.
type RosterView interface {
	// IDs lists the devices. Of the query it reads only Stale.
	IDs(context.Context, Query) ([]string, error)
	// Entry returns what the roster says of a device. Of the query it reads ID, LoginOnly, Expected, Fleet and Stale.
	Entry(context.Context, Query) (_ Entry, listed bool, _ error)
}

// Entry is what a roster says of one device. The zero value says nothing. Nothing in it may be changed.
type Entry struct {
	Proxy, Grains, Pillar *value.Dict
	// Login has keys of the `proxy:` map that count only where nothing else gives them.
	Login *value.Dict
}

// Query asks for one device's data. Nothing in it may be changed.
type Query struct {
	ID     string
	Grains *value.Dict
	// HasDeviceGrains is set if the grains include those that only the device knows. Without
	// them the pillar is compiled for the login, and an error counts only if there then is none.
	HasDeviceGrains bool
	// Unsure returns why a grain may be missing or made up for lack of the device, or nil.
	Unsure func(grain string) error
	// LoginOnly is set if no job wants this device, and only its address is asked for. A source may then leave out what is costly.
	LoginOnly bool
	// Pillar is what the roots and the earlier entries have given, with the inline pillar. As in Salt, a template may change it.
	Pillar             *value.Dict
	SaltEnv, PillarEnv string // empty if the job has none
	// Renderer returns a new one for the pillar roots, whose functions can only read.
	Renderer func() *render.Renderer
	// StateFiles are the states and templates, and Folders those that file_tree and stack read.
	StateFiles, Folders *tree.Snapshot
	// Masker is told of further secrets. Those under keys that name one are found without that.
	Masker *redact.Masker
	// Expected returns the devices that are likely to be asked for under this snapshot, for a source that fetches in bulk.
	Expected func() []string
	// Fleet returns the ids that were last listed as the fleet, if any were. It lists nothing itself.
	Fleet func() []string
	// SuggestLogin is how an entry of ext_pillar gives what [Entry.Login] has.
	SuggestLogin func(*value.Dict)
	// Stale is called by a source that gives what it had, because it cannot find out whether that still holds.
	// The job then fails, unless it needs no more than the login.
	Stale func(cause error)
}
