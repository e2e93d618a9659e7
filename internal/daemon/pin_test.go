package daemon

import (
	"testing"
	"testing/synctest"
	"time"

	"goproxy/internal/job"
	"goproxy/internal/source"
	"goproxy/proxy"
)

func TestAPinLastsAsLongAsItsJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, part := holdWire(t, &wire{}, 1, ""), job.Spec{Request: proxy.Request{Function: "wire.use"}}.Part("1", "d0")
		pinned, err := s.Pin(t.Context(), "1", source.Digests{})
		if err == nil {
			err = s.History().Accept(t.Context(), part.Record(s.Runtime(), pinned, nil), part.IDs)
		}
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(job.MaxPause / 100)
		if now, err := s.snapshotFor(t.Context(), part); now != pinned {
			t.Errorf("a part of a job that has not ended gets another snapshot: %v", err)
		}
		if result := s.RunPart(t.Context(), part); result.Outcome != job.OK {
			t.Fatalf("%+v", result)
		}
		time.Sleep(2 * pinCheck)
		if _, isPinned := s.pins.Load("1"); isPinned {
			t.Error("the pin has outlived its job")
		}
	})
}
