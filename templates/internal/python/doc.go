// Package python gives the values of package value the behaviour that they have
// in Python 3.10: operators, comparisons, subscripts, formatting and methods.
//
// Texts are counted and cut by character. A dict's keys, values and items are
// lists. Whatever would build a value past the limits is refused beforehand,
// with a [*value.LimitError]. Walking a value that is too deep or too large
// panics with one, as in package value, so callers defer [value.Recover].
package python
