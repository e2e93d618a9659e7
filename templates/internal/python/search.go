package python

import "goproxy/value"

// find returns the position of the first element that equals item, or -1.
func find(items []any, item any) (int, error) {
	s := search{wanted: item}
	return s.first(items)
}

// search looks for one value, within [MaxCompared]. A list that holds one large
// value many times is small, and yet may take hours to look through.
type search struct {
	wanted   any
	weight   int // of wanted, once it is needed
	compared int
}

func (s *search) first(items []any) (int, error) {
	length := breadth(s.wanted)
	for i, candidate := range items {
		// Values of different lengths are told apart at once.
		if length > 0 && breadth(candidate) == length {
			if s.weight == 0 {
				s.weigh(s.wanted, 0)
			}
			if s.compared += s.weight; s.compared > MaxCompared {
				return -1, &value.LimitError{Limit: "number of elements compared in a search", Max: MaxCompared}
			}
		}
		equal, err := Equal(candidate, s.wanted)
		if err != nil {
			return -1, err
		}
		if equal {
			return i, nil
		}
	}
	return -1, nil
}

// breadth is the length of a collection, or the like for a long text.
func breadth(v any) int {
	const bytesPerElement = 256 // which take as long to compare
	switch v := v.(type) {
	case string:
		return len(v) / bytesPerElement
	case value.Bytes:
		return len(v) / bytesPerElement
	case *value.List, value.Tuple, *value.Dict, *value.Set:
		n, _ := Len(v)
		return n
	}
	return 0
}

// weigh adds up the elements of v, no further than a comparison would go.
func (s *search) weigh(v any, depth int) {
	s.weight += breadth(v)
	parts := value.Members(v)
	for i := 0; i < len(parts) && depth < value.MaxDepth && s.weight < value.MaxNodes; i++ {
		s.weigh(parts[i], depth+1)
	}
}
