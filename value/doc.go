// Package value holds Salt's dynamic data: ordered values that compare, print
// and serialise as Python's do.
//
// A value is one of
//
//	nil            None
//	bool           bool
//	int, *big.Int  int; a *big.Int only where int would overflow, and never modified
//	float64        float
//	string         str
//	Bytes          bytes
//	*List          list
//	Tuple          tuple
//	*Dict          dict, in insertion order
//	*Set           set, in insertion order
//
// or an [Object]. Lists, dicts and sets are mutable. Any number of goroutines
// may read one, but whoever hands one to code that may change it hands over a
// [Clone], or thaws a [Frozen] value.
//
// A template can build a value that contains itself, or that is astronomically
// large when unfolded. Functions that walk a value and have no error result
// then panic with a [*LimitError], as bytes.Buffer does when it cannot grow.
// Code that runs users' input defers [Recover].
package value
