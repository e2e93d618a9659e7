package saltfilters

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/big"
	mathrand "math/rand/v2"
	"slices"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

func randomFilters() family {
	return family{
		"random_hash":    withArgs(randomHash),
		"rand_str":       withArgs(randomHash),
		"random_str":     plain(randomText),
		"gen_mac":        plain(printed(randomMAC)),
		"random_sample":  withArgs(func(v any, args value.Args) (*value.List, error) { return sample(v, args, false) }),
		"random_shuffle": withArgs(func(v any, args value.Args) (*value.List, error) { return sample(v, args, true) }),
	}
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	rand.Read(data)
	return data
}

func asCount(v any) (int, error) {
	n, err := as[int](v, "an integer")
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
	return digest(algorithm, n.String())
}

func randomText(v any) (string, error) {
	size, err := asCount(v)
	if err = cmp.Or(err, python.CheckText(size)); err != nil {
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
	seed := a.ValueOr("seed", nil)
	switch err = cmp.Or(a.Done(), err, python.CheckKey(seed)); {
	case err != nil:
		return nil, err
	case is[*value.Dict](v):
		return nil, python.WrongType("a sequence", v)
	case size < 0 || size > len(items):
		return nil, errors.New("the sample is negative, or larger than the sequence")
	}
	return value.NewList(draw(items, size, source(seed))...), nil
}

// source returns a source of numbers below n. An integer seed gives Python's
// numbers. Python hashes a text anew in each process; here it always gives the same.
func source(seed any) func(n int) int {
	const hashModulus = 1<<61 - 1
	switch seed := seed.(type) {
	case nil:
		return mathrand.IntN
	case int:
		if seed == -1 { // which Python never gives as a hash
			seed = -2
		}
		return newTwister(uint64(max(seed, -seed)) % hashModulus).below
	}
	return newTwister(uint64(crc32.ChecksumIEEE([]byte(value.Repr(seed))))).below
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
