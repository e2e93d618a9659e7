package saltfilters

import (
	"cmp"
	"context"

	"goproxy/internal/pyregexp"
	"goproxy/internal/salt/data"
	"goproxy/templates/internal/filters"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

func checkWhitelistBlacklist(ctx context.Context, _ filters.Env, v any, args value.Args) (any, error) {
	a := python.Read(args)
	allowed, denied := a.ValueOr("whitelist", nil), a.ValueOr("blacklist", nil)
	if err := a.Done(); err != nil {
		return nil, err
	}
	isAllowed, allowedErr := matchesAny(ctx, v, allowed)
	isDenied, deniedErr := matchesAny(ctx, v, denied)
	return !isDenied && (isAllowed || !value.Truth(allowed)), cmp.Or(allowedErr, deniedErr)
}

// matchesAny tries each pattern as a glob, and then as a regular expression if it is one.
func matchesAny(ctx context.Context, v, patterns any) (bool, error) {
	if !value.Truth(patterns) {
		return false, nil
	}
	if python.Is[string](patterns) {
		patterns = value.Tuple{patterns}
	}
	items, err := python.Iterate(patterns)
	text, ok := v.(string)
	if err != nil || !ok {
		return false, err
	}
	for _, item := range items {
		pattern, ok := item.(string)
		if !ok {
			continue
		}
		if data.Glob(pattern, text) {
			return true, nil
		}
		if re, invalid := pyregexp.Compile(`\A`+pattern+`\Z`, 0); invalid == nil {
			match, err := re.Match(text)
			if err = cmp.Or(err, ctx.Err()); match != nil || err != nil {
				return match != nil, err
			}
		}
	}
	return false, nil
}
