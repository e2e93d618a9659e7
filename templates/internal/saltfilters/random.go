package saltfilters

import (
	"cmp"
	"crypto/rand"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"math/big"
	mathrand "math/rand/v2"
	"slices"

	"goproxy/internal/salt/data"
	"goproxy/templates/internal/filters"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

func randomFilters() family {
	all := family{
		"random_hash":    filters.Pure(randomHash),
		"rand_str":       filters.Pure(randomHash),
		"random_str":     filters.Plain(randomText),
		"gen_mac":        on(python.Str, randomMAC),
		"random_sample":  filters.Pure(func(v any, args value.Args) (*value.List, error) { return sample(v, args, false) }),
		"random_shuffle": filters.Pure(func(v any, args value.Args) (*value.List, error) { return sample(v, args, true) }),
	}
	for name, filter := range all {
		all[name] = filters.Varying(filter)
	}
	return all
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	rand.Read(data)
	return data
}

func asCount(v any) (int, error) {
	n, err := python.As[int](v, "an integer")
	if n < 0 {
		return 0, errNegative
	}
	return n, err
}

// randomHash hashes a random number from 0 to v.
func randomHash(v any, args value.Args) (string, error) {
	a := python.Read(args)
	algorithm := cmp.Or(a.TextOr("hash_type", ""), "md5")
	highest, err := asCount(v)
	if err = cmp.Or(a.Done(), err); err != nil {
		return "", err
	}
	n, err := rand.Int(rand.Reader, new(big.Int).SetUint64(uint64(highest)+1))
	if err != nil {
		return "", err
	}
	return data.Digest(algorithm, n.Append(nil, 10))
}

func randomText(v any) (string, error) {
	size, err := asCount(v)
	if err = cmp.Or(err, value.CheckText(size)); err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(randomBytes(size))[:size], nil
}

func randomMAC(prefix string) (string, error) {
	b := randomBytes(3)
	return fmt.Sprintf("%s:%02X:%02X:%02X", prefix, b[0], b[1], b[2]), nil
}

func sample(v any, args value.Args, whole bool) (*value.List, error) {
	items, err := python.Iterate(v)
	a, size := python.Read(args), len(items)
	if !whole {
		size = a.Int("size")
	}
	below, seedErr := source(a.ValueOr("seed", nil))
	switch err = cmp.Or(a.Done(), err, seedErr); {
	case err != nil:
		return nil, err
	case python.Is[*value.Dict](v):
		return nil, python.WrongType("a sequence", v)
	case size < 0 || size > len(items):
		return nil, errors.New("the sample is negative, or larger than the sequence")
	}
	return value.NewList(draw(items, size, below)...), nil
}

// source returns a source of numbers below n. Salt seeds Python's generator with
// the seed's SHA-512 in hexadecimal, to which Python appends a SHA-512 of its own.
func source(seed any) (func(n int) int, error) {
	if seed == nil {
		return mathrand.IntN, nil
	}
	text, err := asData(seed)
	inner := fmt.Appendf(nil, "%x", sha512.Sum512([]byte(text)))
	outer := sha512.Sum512(inner)
	return newTwister(append(inner, outer[:]...)).below, err
}

// draw picks size elements. To give Python's picks for a seed, it redraws
// repeats from a long sequence, and removes each pick from a short one.
func draw(items []any, size int, below func(n int) int) []any {
	short := 21
	if size > 5 {
		short += int(math.Pow(4, math.Ceil(math.Log(float64(3*size))/math.Log(4))))
	}
	picks := make([]any, 0, size)
	if len(items) > short {
		for taken := map[int]bool{}; len(picks) < size; {
			if i := below(len(items)); !taken[i] {
				taken[i], picks = true, append(picks, items[i])
			}
		}
		return picks
	}
	for pool := slices.Clone(items); len(picks) < size; pool = pool[:len(pool)-1] {
		i := below(len(pool))
		picks, pool[i] = append(picks, pool[i]), pool[len(pool)-1]
	}
	return picks
}
