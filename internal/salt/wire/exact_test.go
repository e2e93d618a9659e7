package wire

import (
	"testing"

	"goproxy/value"
)

func TestPackExactKeepsLargeIntegers(t *testing.T) {
	want, err := value.ParseYAML("{20301225114102436617: [-123456789012345678901234567890, '20301225114102436617', 1]}")
	if err != nil {
		t.Fatal(err)
	}
	packed, packErr := PackExact(want)
	if got, err := Unpack(packed); packErr != nil || err != nil || value.Repr(got) != value.Repr(want) {
		t.Errorf("got %s, %v, %v", value.Repr(got), packErr, err)
	}
}
