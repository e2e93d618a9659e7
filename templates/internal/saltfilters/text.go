package saltfilters

import (
	"cmp"
	"context"
	"math/big"
	"path"
	"strings"
	"unicode"

	"goproxy/internal/salt/data"
	"goproxy/templates/internal/filters"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

func textFilters() family {
	return family{
		"skip":                      filters.Plain(func(any) (string, error) { return "", nil }),
		"to_bool":                   filters.Plain(toBool),
		"to_num":                    filters.Plain(toNumber),
		"str_to_num":                filters.Plain(toNumber),
		"to_bytes":                  toBytes,
		"is_hex":                    filters.Plain(isHex),
		"contains_whitespace":       filters.Plain(containsWhitespace),
		"quote":                     filters.Plain(shellQuote),
		"to_snake_case":             on(python.AsText, toSnakeCase),
		"to_camelcase":              filters.Pure(toCamelCase),
		"human_to_bytes":            filters.Pure(humanToBytes),
		"path_join":                 filters.Pure(pathJoin),
		"strftime":                  filters.Varying(filters.Pure(formatDate)),
		"date_format":               filters.Varying(filters.Pure(formatDate)),
		"check_whitelist_blacklist": searching(checkWhitelistBlacklist),
	}
}

// bounded checks a text that is at most a few times as long as one that was checked.
func bounded(text string) (string, error) { return text, value.CheckText(len(text)) }

func strip(text string) string { return strings.TrimFunc(text, python.IsSpace) }

// toBool is false for every float and tuple, as Salt's is.
func toBool(v any) (bool, error) {
	switch v := v.(type) {
	case bool:
		return v, nil
	case string:
		word := strings.ToLower(v)
		return word == "yes" || word == "true" || word == "1", nil
	case int:
		return v > 0, nil
	case *big.Int:
		return v.Sign() > 0, nil
	}
	return value.IsMutable(v) && value.Truth(v), nil
}

func toNumber(v any) (any, error) {
	if python.Is[string](v) || python.Is[value.Bytes](v) {
		return numberOrText(v), nil
	}
	return python.Int(v)
}

func numberOrText(text any) any { return python.NumberOr(text, text) }

func toBytes(ctx context.Context, env filters.Env, v any, args value.Args) (any, error) {
	a := python.Read(args)
	encoding, onError := a.TextOr("encoding", "utf-8"), a.TextOr("errors", "strict")
	_, err := asData(v)
	if err = cmp.Or(a.Done(), err); err != nil || python.Is[value.Bytes](v) {
		return v, err
	}
	return methodCall(ctx, env, v, value.Args{Positional: []any{"encode", encoding, onError}})
}

func isHex(v any) (bool, error) {
	text, typeErr := asData(v)
	_, parseErr := python.ParseInt(text, 16)
	return typeErr == nil && parseErr == nil, nil
}

// containsWhitespace of a list asks whether an element is all white space.
func containsWhitespace(v any) (bool, error) {
	if text, ok := v.(string); ok {
		return strings.ContainsFunc(text, python.IsSpace), nil
	}
	items, err := python.Iterate(v)
	for _, item := range items {
		if text, err := python.AsText(item); err != nil || text != "" && strip(text) == "" {
			return true, err
		}
	}
	return false, err
}

func shellQuote(v any) (string, error) {
	if truth, err := python.Truth(v); !truth {
		return "''", err
	}
	text, err := python.AsText(v)
	if err != nil || strings.Trim(text, data.Base64Alphabet+"_@%=:,.-") == "" {
		return text, err
	}
	text, err = python.Replace(text, "'", `'"'"'`, -1)
	return "'" + text + "'", err
}

func toSnakeCase(text string) (string, error) {
	if text == "" {
		return "", errEmpty
	}
	if err := value.CheckItems(len(text)); err != nil {
		return "", err
	}
	letters := strings.Split(text, "")
	var out python.Builder
	for i, letter := range letters {
		if i > 0 && python.IsUpper(letter) &&
			(python.IsLower(letters[i-1]) || i+1 < len(letters) && python.IsLower(letters[i+1])) {
			out.Write("_")
		}
		out.Write(python.Lower(letter))
	}
	return out.Text()
}

func toCamelCase(v any, args value.Args) (string, error) {
	a := python.Read(args)
	capital := a.BoolOr("uppercamel", false)
	text, err := python.AsText(v)
	if err = cmp.Or(a.Done(), err); err != nil {
		return "", err
	}
	var out python.Builder
	for word := range strings.SplitSeq(text, "_") {
		if capital {
			word = python.Capitalize(word)
		}
		out.Write(word)
		capital = true
	}
	return out.Text()
}

// humanToBytes reads a size such as "1.5 GiB", and gives 0 for what it cannot read.
func humanToBytes(v any, args value.Args) (any, error) {
	a := python.Read(args)
	defaultUnit, metric := a.TextOr("default_unit", "B"), a.BoolOr("handle_metric", false)
	text, err := python.Str(v)
	if err = cmp.Or(a.Done(), err); err != nil {
		return nil, err
	}
	text = strip(text)
	rest := strings.TrimLeft(text, "0123456789.")
	number := numberOrText(strings.TrimSuffix(text, rest))
	factor := unitSize(strings.Map(unicode.ToLower, cmp.Or(strip(rest), defaultUnit)), metric)
	if python.Is[string](number) {
		return 0, nil
	}
	size, err := python.Binary(python.Multiply, number, value.Int(factor))
	if err != nil {
		return nil, err
	}
	return python.Int(size)
}

func unitSize(unit string, metric bool) *big.Int {
	base := int64(1024)
	if metric && len(unit) == len("kb") {
		base = 1000
	}
	for power, prefix := range strings.Split("bkmgtpezy", "") {
		if unit == prefix || power > 0 && (unit == prefix+"b" || unit == prefix+"ib") {
			return new(big.Int).Exp(big.NewInt(base), big.NewInt(int64(power)), nil)
		}
	}
	return new(big.Int)
}

// pathJoin treats every part after the first as relative.
func pathJoin(v any, args value.Args) (string, error) {
	a := python.Read(value.Args{Keywords: args.Keywords})
	a.Lookup("use_posixpath") // it always does
	var joined python.Builder
	for i, item := range append([]any{v}, args.Positional...) {
		part, err := asData(item)
		if err != nil {
			return "", err
		}
		if part = cleanPath(part); i > 0 {
			part = strings.TrimLeft(part, "/")
		}
		joined.Write(part)
		if part != "" && !strings.HasSuffix(part, "/") {
			joined.Write("/")
		}
	}
	text, err := joined.Text()
	return cleanPath(text), cmp.Or(a.Done(), err)
}

// cleanPath keeps exactly two leading slashes, to which POSIX allows a meaning.
func cleanPath(name string) string {
	if strings.HasPrefix(name, "//") && !strings.HasPrefix(name, "///") {
		return "/" + path.Clean(name)
	}
	return path.Clean(name)
}
