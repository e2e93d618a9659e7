package netconfig

import (
	"testing"
	"time"

	"goproxy/drivers"
)

type reachedBy struct {
	drivers.Inspector
	transport string
}

func (r reachedBy) Access() drivers.Access { return drivers.Access{Transport: r.transport} }

func TestALeaseCoversALoadThatIsTyped(t *testing.T) {
	for _, c := range []struct {
		transport string
		lines     int
		want      time.Duration
	}{{"https", 2000, 241 * time.Second}, {"ssh", 2000, 2241 * time.Second}, {"ssh", 20000, maxTypedLease}} {
		h := &Handle{jobState: &jobState{options: Options{Timeout: time.Minute}}, inspector: reachedBy{transport: c.transport}}
		session := h.newSession(load{texts: [][]drivers.Command{make([]drivers.Command, c.lines)}})
		if name, _ := parseSession(session.String()); name.lease != c.want || session.checkLease() != nil {
			t.Errorf("%+v: got %s, %v", c, session, session.checkLease())
		}
		if session.id = NewID(time.Now().Add(-c.want - time.Second)); session.checkLease() == nil {
			t.Errorf("%+v: a load may outlast its lease", c)
		}
	}
}
