// Package query answers questions on the stored versions of configs: what a device had, what
// changed, who changed a line, and where a line is. It contacts no device.
//
// Versions are compared by their whole text, so that a new password is a change. All that is
// searched, and all that is returned unless secrets are asked for, is the masked text.
// The JSON of each answer is the API's.
package query

import (
	"context"
	"time"

	"goproxy/internal/backup"
)

// Reader is [Records], or the client of a daemon's API. A device or version that has no backup is a [backup.ErrNoVersion].
type Reader interface {
	// Backups tells how the backups of some devices stand.
	Backups(ctx context.Context, target Target) (Fleet, error)
	// Versions returns those of a device, the newest first.
	Versions(ctx context.Context, device string) ([]backup.Version, error)
	Show(ctx context.Context, q Show) (Text, error)
	Diff(ctx context.Context, q Diff) (Change, error)
	Blame(ctx context.Context, q Blame) (Blamed, error)
	Search(ctx context.Context, q Search) (Found, error)
	Close() error
}

// Target names devices as a job's target does. The zero value is all that have a backup.
// Ids alone need not be in the inventory.
type Target struct {
	IDs  []string
	Expr string
}

// Failure is why a device is missing from an answer.
type Failure struct {
	Device string `json:"device"`
	Error  string `json:"error"`
}

// Fleet is the answer of [Reader.Backups].
type Fleet struct {
	Devices  []Standing `json:"devices"`
	Failures []Failure  `json:"failures,omitempty"`
}

// Standing is how one device's backups stand.
type Standing struct {
	Device string `json:"device"`
	// Kept counts its versions.
	Kept   int            `json:"kept"`
	Newest backup.Version `json:"newest,omitzero"`
	// Lost tells of versions that should be kept, and cannot be read.
	Lost string `json:"lost,omitempty"`
	// The rest is as in [backup.Status].
	Checked time.Time `json:"checked,omitzero"`
	Error   string    `json:"error,omitempty"`
}

// Show asks for a version's text.
type Show struct {
	Device  string
	Version Ref
	Secrets bool
}

// Text is the answer to a [Show].
type Text struct {
	Device  string         `json:"device"`
	Version backup.Version `json:"version"`
	Text    string         `json:"text"`
}

// Diff asks what changed between two versions. Without From, that is the one before To.
type Diff struct {
	Device   string
	From, To Ref
	Secrets  bool
}

// Change is the answer to a [Diff].
type Change struct {
	Device string         `json:"device"`
	From   backup.Version `json:"from"`
	To     backup.Version `json:"to"`
	// Diff has each line that differs, marked with - or +, under its parent lines.
	Diff string `json:"diff"`
}

// Blame asks which version brought each line of a version.
type Blame struct {
	Device  string
	Version Ref
	// Section, if it is set, narrows the answer to a line with this text and those under it.
	Section string
	// Pattern, if it is set, narrows it to the lines that match.
	Pattern string
}

// Blamed is the answer to a [Blame].
type Blamed struct {
	Device  string         `json:"device"`
	Version backup.Version `json:"version"`
	// Lines are those asked for and their parent lines. Those that only separate or close sections are left out.
	Lines []BlamedLine `json:"lines"`
}

// BlamedLine is a line, and the version since which it has been in its section.
type BlamedLine struct {
	Line    int            `json:"line"`
	Text    string         `json:"text"`
	Version backup.Version `json:"version"`
	// OrEarlier is set if the version before that one is not kept, so that its origin may not be the line's.
	OrEarlier bool `json:"or_earlier"`
}

// Search asks for the lines that match a pattern, with their indentation, in each device's newest version or in all.
type Search struct {
	Target
	Pattern     string
	AllVersions bool
}

// Found is the answer to a [Search].
type Found struct {
	// Searched counts the devices.
	Searched int       `json:"searched"`
	Matches  []Match   `json:"matches"`
	Failures []Failure `json:"failures,omitempty"`
}

// Match is a line that was in its section in all versions from First to Last.
type Match struct {
	Device string `json:"device"`
	First  int    `json:"first_version"`
	Last   int    `json:"last_version"`
	// Line is its number in the last of them.
	Line    int      `json:"line"`
	Parents []string `json:"parents"`
	Text    string   `json:"text"`
}
