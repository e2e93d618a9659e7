package gotmpl

import (
	"errors"
	"fmt"
	"reflect"
)

// slice replaces the built-in function, so that a part of a secret stays secret.
func (r *run) slice(item any, indexes ...int) (any, error) {
	v := reflect.ValueOf(item)
	switch {
	case v.Kind() != reflect.String && v.Kind() != reflect.Slice:
		return nil, fmt.Errorf("can't slice item of type %T", item)
	case len(indexes) > 3 || len(indexes) == 3 && v.Kind() == reflect.String:
		return nil, errors.New("too many slice indexes")
	}
	bounds := [3]int{0, v.Len(), v.Len()}
	copy(bounds[:], indexes)
	if bounds[0] < 0 || bounds[0] > bounds[1] || bounds[1] > bounds[2] || bounds[2] > v.Len() {
		return nil, fmt.Errorf("slice indexes out of range: %v of %d", indexes, v.Len())
	}
	part := v.Slice(bounds[0], bounds[1]).Interface()
	if v.Kind() == reflect.String {
		r.Churn(v.Len())
		r.Derived(part, item)
		return r.Traced(part, []any{item}, func(twins []any) (any, error) {
			twin, _ := twins[0].(string)
			if len(indexes) < 2 {
				return twin[min(bounds[0], len(twin)):], nil
			}
			return twin[min(bounds[0], len(twin)):min(bounds[1], len(twin))], nil
		}), nil
	}
	return part, nil
}
