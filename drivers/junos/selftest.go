package junos

import (
	"time"

	"goproxy/drivers"
)

func (*conn) SelfTest(string) drivers.SelfTest {
	return drivers.SelfTest{
		Marker: func(word string) drivers.Undoable {
			view := " snmp view " + word // no community uses it
			return drivers.Undoable{Text: "set" + view + " oid 1.3.6.1.2.1.1 include", Undo: "delete" + view}
		},
		BadLine:         "set goproxy-unknown-statement 1",
		ShortestTimer:   time.Minute,
		SavesUnderTimer: true,
	}
}
