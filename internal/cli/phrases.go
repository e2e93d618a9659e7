package cli

import (
	"fmt"
	"strings"

	"goproxy/internal/job"
)

// counted returns a number with a noun whose plural ends in s.
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// devicesThat returns a count of devices, and the form of a verb that goes with it.
func devicesThat(n int, singular, plural string) string {
	if n == 1 {
		plural = singular
	}
	return counted(n, "device") + " " + plural
}

// countsText returns counts such as "3 ok, 1 failed".
func countsText(counts map[job.Outcome]int) string {
	var parts []string
	for _, outcome := range job.Outcomes() {
		if counts[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[outcome], outcome))
		}
	}
	return strings.Join(parts, ", ")
}

func allIDs(ids []string) string { return strings.Join(job.FoldIDs(ids), ", ") }

// someIDs cuts a long list short.
func someIDs(ids []string) string {
	const maxRanges = 20
	ranges := job.FoldIDs(ids)
	if len(ranges) > maxRanges {
		ranges = append(ranges[:maxRanges], "and more")
	}
	return strings.Join(ranges, ", ")
}
