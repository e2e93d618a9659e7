package data

import (
	"math/big"

	"goproxy/value"
)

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
