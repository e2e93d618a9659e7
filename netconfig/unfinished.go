package netconfig

import (
	"cmp"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"goproxy/internal/statedir"
)

// Unfinished is what the journal has yet to see through on a device.
type Unfinished struct {
	// Timer is nil unless a commit of ours is waiting for confirmation.
	Timer *CommitTimer `json:"commit_timer,omitempty"`
	// Unsaved is set if a change of ours is not saved, or was cut short and may not be.
	Unsaved bool `json:"unsaved"`
}

// CommitTimer is a commit that the device reverts at some time, unless it is confirmed.
type CommitTimer struct {
	ID     string    `json:"id"`
	EndsAt time.Time `json:"ends_at"`
}

// ReadUnfinished reads the journals on a shelf, and returns what they tell by [Options.ID].
// It takes no lock and contacts no device. Beside an error, it returns what it could read.
func ReadUnfinished(shelf statedir.Store) (map[string]Unfinished, error) {
	const atOnce = 32 // a cluster's shelf is across a network
	addresses, err := shelf.Keys(journalKind)
	var (
		mu      sync.Mutex
		reading errgroup.Group
	)
	reading.SetLimit(atOnce)
	all, newest := map[string]Unfinished{}, map[string]string{}
	for _, address := range addresses {
		reading.Go(func() error {
			notes, _, err := openJournal(shelf, address, "").log.Read()
			mu.Lock()
			defer mu.Unlock()
			// A device that has moved has a journal for each address.
			if began := cmp.Or(notes.Open, notes.Last, &entry{}).began(); notes.Device != "" && began >= newest[notes.Device] {
				all[notes.Device], newest[notes.Device] = notes.unfinished(), began
			}
			return err
		})
	}
	return all, cmp.Or(reading.Wait(), err)
}

func (j journal) unfinished() Unfinished {
	open := cmp.Or(j.Open, &entry{})
	u := Unfinished{Unsaved: j.Unsaved || open.Save || open.Session == setSession || open.Refused != nil || open.Edit != nil && open.Checkpoint != ""}
	for _, change := range []*entry{j.Last, j.Open} {
		if change.awaitsConfirmation() && time.Now().Before(change.RevertAt) {
			u.Timer = &CommitTimer{ID: change.began(), EndsAt: change.RevertAt}
		}
	}
	return u
}
