//go:build bench && linux

package bench

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

// pick returns the size for a full run, or under -short that for a smoke run.
func pick[T any](full, smoke T) T {
	if testing.Short() {
		return smoke
	}
	return full
}

// sizes returns the numbers that an environment variable lists with commas, or else the usual ones.
func sizes(t *testing.T, variable string, usual ...int) []int {
	list := os.Getenv(variable)
	if list == "" {
		return usual
	}
	var numbers []int
	for word := range strings.SplitSeq(list, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil || n < 1 {
			t.Fatalf("%s: %q is not a positive number", variable, word)
		}
		numbers = append(numbers, n)
	}
	return numbers
}

// size is sizes for a single number.
func size(t *testing.T, variable string, usual int) int {
	numbers := sizes(t, variable, usual)
	if len(numbers) != 1 {
		t.Fatalf("%s takes one number", variable)
	}
	return numbers[0]
}
