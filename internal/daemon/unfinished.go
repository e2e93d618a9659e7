package daemon

import (
	"errors"
	"fmt"

	"goproxy/internal/statedir"
	"goproxy/netconfig"
)

// ErrJournal reports a journal that a status could not take in.
var ErrJournal = errors.New("a journal cannot be read, so a commit timer or an unsaved change may not be shown")

// AddUnfinished fills in each status's commit timer and unsaved change, from the journals on a store.
func AddUnfinished(all []Status, journals statedir.Store) error {
	unfinished, err := netconfig.ReadUnfinished(journals)
	for i := range all {
		all[i].Unfinished = unfinished[all[i].ID]
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrJournal, err)
	}
	return nil
}
