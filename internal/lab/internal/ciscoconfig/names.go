package ciscoconfig

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/lab/internal/syntax"
)

const digits = "0123456789"

// PortTypes are the kinds of interface that a platform has, in the order in which it prints them.
type PortTypes []string

// read spells out the interface that words start with, such as "gi1/0/1" or "loopback 0", and counts its words.
func (types PortTypes) read(words []string) (name string, used int) {
	kind, number := SplitPort(words[0])
	if used = 1; number == "" && len(words) > 1 {
		number, used = words[1], 2
	}
	i := slices.IndexFunc(types, func(full string) bool { return syntax.Abbreviates(kind, full) })
	if i < 0 || kind == "" || number == "" || strings.Trim(number, digits+"/.") != "" {
		return "", 0
	}
	return types[i] + number, used
}

// readList spells out a list of interfaces and ranges, such as "gi1/0/1 - 4, gi1/0/7". It returns "" for anything else.
func (types PortTypes) readList(words []string) string {
	items := strings.Split(strings.Join(words, ""), ",")
	for i, item := range items {
		kind, numbers := SplitPort(item)
		first, _, _ := strings.Cut(numbers, "-")
		name, used := types.read([]string{kind + first})
		if items[i] = name + numbers[len(first):]; used == 0 || PortsIn(items[i]) == nil {
			return ""
		}
	}
	return strings.Join(items, ",")
}

// PortsIn returns the interfaces of a list that is spelt out, or nil if it has a bad range.
func PortsIn(list string) (names []string) {
	for item := range strings.SplitSeq(list, ",") {
		kind, numbers := SplitPort(item)
		last := strings.LastIndexAny(numbers, "/.") + 1
		low, high, ok := syntax.ParseRange(numbers[last:], 12)
		if !ok || strings.Contains(numbers[:last], "-") {
			return nil
		}
		for n := low; n <= high; n++ {
			names = append(names, kind+numbers[:last]+strconv.FormatUint(n, 10))
		}
	}
	return names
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
