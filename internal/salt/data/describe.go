package data

import (
	"fmt"
	"math/big"

	"goproxy/value"
)

// Mapping returns an argument that must be a mapping, and may not be None.
func Mapping(args value.Bound, name string) (*value.Dict, error) {
	d, ok := args.Get(name).(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("the argument '%s' must be a mapping, not %s", name, Describe(args.Get(name)))
	}
	return d, nil
}

// Describe names the type of v as someone who writes YAML knows it.
// It leaves out v itself, which may be a secret.
func Describe(v any) string {
	switch v := v.(type) {
	case nil:
		return "empty"
	case bool:
		return "true or false"
	case int, *big.Int, float64:
		return "a number"
	case string:
		if v == "" {
			return "empty"
		}
		return "text"
	case *value.List:
		return "a list"
	case *value.Dict:
		return "a mapping"
	}
	return value.TypeName(v)
}
