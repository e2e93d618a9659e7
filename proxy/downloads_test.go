package proxy

import "testing"

func TestDownloadsAreBounded(t *testing.T) {
	var d downloads
	half := make([]byte, maxKept/2)
	d.keep("old", half)
	d.keep("new", half)
	_, hasOld := d.recall("old")
	if _, hasNew := d.recall("new"); hasOld || !hasNew {
		t.Errorf("kept the old: %t, the new: %t", hasOld, hasNew)
	}
}
