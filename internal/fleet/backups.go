package fleet

import (
	"context"

	"goproxy/internal/backup/query"
	"goproxy/internal/job"
	"goproxy/internal/statedir"
)

// Backups returns the reader of the backups on a store, which has choose try any target that is more than ids.
func Backups(store statedir.Store, choose func(context.Context, job.Target) (Listing, error)) query.Records {
	return query.Records{Store: store, Order: job.CompareIDs, Select: func(ctx context.Context, target query.Target) (ids []string, undecided []query.Failure, _ error) {
		listing, err := choose(ctx, job.Target{IDs: target.IDs, Expr: target.Expr})
		for _, device := range listing.Devices {
			ids = append(ids, device.ID)
		}
		for _, device := range listing.Undecided {
			undecided = append(undecided, query.Failure{Device: device.ID, Error: device.Error})
		}
		return ids, undecided, err
	}}
}
