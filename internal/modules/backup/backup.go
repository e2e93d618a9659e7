// Package backup stores and restores versions of a device's config.
package backup

import (
	"context"

	"goproxy/proxy"
	"goproxy/value"
)

// SaveFunction takes a backup.
const SaveFunction = "backup.save"

// Module returns the backup module.
func Module() proxy.Module {
	return proxy.Module{Name: "backup", Traits: proxy.Masked, Functions: []proxy.Function{
		proxy.Reads.Function("save", "Store the running config as a new version, if it differs from the newest. With poll, trust the device's digest.", save, value.Optional("poll", false)),
		restoreFunction(),
	}}
}

func save(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	take := call.Backup
	if args.Bool("poll") {
		take = call.PollBackup
	}
	version, added, err := take(ctx)
	if err != nil {
		return nil, err
	}
	return value.NewDict("version", version.Number, "added", added, "cause", string(version.Cause), "user", version.User), nil
}
