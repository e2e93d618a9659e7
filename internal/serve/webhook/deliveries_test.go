package webhook

import (
	"errors"
	"net/http"
	"strconv"
	"testing"
)

func TestDeliveriesRememberOnlyTheLatestThatStartedAJob(t *testing.T) {
	var d Deliveries
	isRepeat := func(n int, jid string, err error) bool {
		_, repeat, _ := d.Once("hook", http.Header{"Idempotency-Key": {strconv.Itoa(n)}}, nil, func() (string, error) { return jid, err })
		return repeat
	}
	isRepeat(0, "", errors.New("the queue is full"))
	for n := range maxDeliveries + 1 {
		if isRepeat(n, "1", nil) {
			t.Fatalf("delivery %d was dropped", n)
		}
	}
	if len(d.known) != maxDeliveries || !isRepeat(1, "2", nil) || isRepeat(0, "2", nil) {
		t.Errorf("the %d deliveries that are remembered are not the latest", len(d.known))
	}
}
