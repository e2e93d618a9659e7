package ciscoconfig

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	digits  = "0123456789"
	maxVLAN = 4094
)

// PortTypes are the kinds of interface that a platform has, in the order in which it prints them.
type PortTypes []string

// read spells out the interface that words start with, such as "gi1/0/1" or "loopback 0", and counts its words.
func (types PortTypes) read(words []string) (name string, used int) {
	kind, number := SplitPort(words[0])
	if used = 1; number == "" && len(words) > 1 {
		number, used = words[1], 2
	}
	i := slices.IndexFunc(types, func(full string) bool { return Abbreviates(kind, full) })
	if i < 0 || kind == "" || number == "" || strings.Trim(number, digits+"/.") != "" {
		return "", 0
	}
	return types[i] + number, used
}

// SplitPort cuts the name of an interface into its type and its number.
func SplitPort(name string) (kind, number string) {
	if i := strings.IndexAny(name, digits); i >= 0 {
		return name[:i], name[i:]
	}
	return name, ""
}

// compare orders lines by the type of interface that they end in, and then with numbers by value.
func (types PortTypes) compare(a, b string) int {
	rank := func(line string) int {
		kind, _ := SplitPort(line[strings.LastIndex(line, " ")+1:])
		return slices.Index(types, kind)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), slices.Compare(numbersIn(a), numbersIn(b)), cmp.Compare(a, b))
}

func numbersIn(text string) (numbers []int) {
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < '0' || r > '9' }) {
		n, _ := strconv.Atoi(field)
		numbers = append(numbers, n)
	}
	return numbers
}

// ParseVLANs returns the members of a list such as 1,10-20 in order, or nil if it is not one.
func ParseVLANs(list string) (ids []int) {
	var members [maxVLAN + 1]bool
	for part := range strings.SplitSeq(list, ",") {
		if !strings.Contains(part, "-") {
			part += "-" + part
		}
		low, high, ok := parseRange(part)
		if !ok || low < 1 || high < low || high > maxVLAN {
			return nil
		}
		for id := low; id <= high; id++ {
			members[id] = true
		}
	}
	for id, isMember := range members {
		if isMember {
			ids = append(ids, id)
		}
	}
	return ids
}

// FormatVLANs writes ordered VLANs as a list with ranges.
func FormatVLANs(ids []int) string {
	var parts []string
	for start, end := 0, 1; start < len(ids); start, end = end, end+1 {
		for end < len(ids) && ids[end] == ids[end-1]+1 {
			end++
		}
		part := strconv.Itoa(ids[start])
		if end-start > 1 {
			part += "-" + strconv.Itoa(ids[end-1])
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ",")
}

// editVLANs works out a line that ends in "add LIST", "remove LIST" or "except LIST", given the list so far.
func editVLANs(words []string, old string) []string {
	verb, given := words[len(words)-2], ParseVLANs(words[len(words)-1])
	all := "1-" + strconv.Itoa(maxVLAN)
	if old == "" || verb == "except" {
		old = all
	}
	ids := ParseVLANs(old)
	switch verb {
	case "add":
		ids = slices.Compact(slices.Sorted(slices.Values(append(ids, given...))))
	case "remove", "except":
		ids = slices.DeleteFunc(ids, func(id int) bool { _, found := slices.BinarySearch(given, id); return found })
	default:
		return words
	}
	list := cmp.Or(FormatVLANs(ids), "none")
	if list == all {
		list = "all"
	}
	return append(words[:len(words)-2], list)
}
