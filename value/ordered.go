package value

// MarkOrdered marks every dict in v, and so its later copies, as one that Salt
// holds as an OrderedDict: those that the yaml renderer reads, as for pillar.
// Salt's yaml filter keeps their order, and sorts the keys of all other dicts.
func MarkOrdered(v any) { new(Walk).markOrdered(v, 0) }

func (w *Walk) markOrdered(v any, depth int) {
	w.Visit(depth)
	if d, ok := v.(*Dict); ok && d != nil && !d.ordered {
		d.ordered = true
		for _, item := range d.All() {
			w.markOrdered(item, depth+1)
		}
	}
	items, _ := Items(v)
	for _, item := range items {
		w.markOrdered(item, depth+1)
	}
}

// IsOrdered reports whether [MarkOrdered] has marked a dict.
func IsOrdered(d *Dict) bool { return d != nil && d.ordered }
