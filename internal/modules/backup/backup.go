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
		proxy.Reads.Function("save", "Store the running config as a new version, if it differs from the newest.", save),
		restoreFunction(),
	}}
}

func save(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	version, added, err := call.Backup(ctx)
	if err != nil {
		return nil, err
	}
	return value.NewDict("version", version.Number, "added", added, "cause", string(version.Cause), "user", version.User), nil
}
