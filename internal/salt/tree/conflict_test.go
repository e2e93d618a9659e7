package tree

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestCheckConflicts(t *testing.T) {
	for text, line := range map[string]int{
		"a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> ntp\n":                          2,
		"a\r\n<<<<<<< main\r\nb\r\n||||||| base\r\n=======\r\nc\r\n>>>>>>> ntp":  2,
		"a\nb\n>>>>>>> 1a2b3c4 (Add a server)\n":                                 3,
		"<<<<<<< Updated upstream\na\n":                                          1,
		"banner motd\n=======\nKeep out\n=======\nEOF\n":                         0,
		"<<<<<<< WARNING >>>>>>>\n=======\n>>>>>>> Keep out <<<<<<<\n":           0,
		"<<<<<<<<<<<< a\n=======\n>>>>>>>>>>>> b\n":                              0,
		"=======\n>>>>>>> Welcome\n<<<<<<< Goodbye\n":                            0,
		"help: |\n  <<<<<<< HEAD\n  =======\n  >>>>>>> theirs\n# <<<<<<< HEAD\n": 0,
	} {
		err := CheckConflicts("f", text)
		if errors.Is(err, ErrConflict) != (line > 0) || line > 0 && !strings.HasPrefix(err.Error(), fmt.Sprintf("f:%d: ", line)) {
			t.Errorf("%q: got %v, want line %d", text, err, line)
		}
	}
}
