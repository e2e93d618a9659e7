package metrics

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"goproxy/internal/daemon"
	"goproxy/internal/job"
	"goproxy/internal/modules/rollout"
)

// checksCollector tells of each device's last rollout.verify, for as long as this daemon manages the device.
func checksCollector(service *daemon.Service) prometheus.CollectorFunc {
	desc := prometheus.NewDesc("goproxy_device_failed_checks", "Checks that failed in the device's last rollout.verify.", []string{"device"}, nil)
	var mu sync.Mutex
	failed := map[string]int{}
	service.Observe(func(event daemon.Event) {
		if event.Kind != daemon.RunEnded || event.Function != rollout.VerifyFunction || event.Outcome == job.Skipped {
			return
		}
		if !event.Outcome.Succeeded() { // a device that could not be checked has not passed
			event.FailedChecks = max(event.FailedChecks, 1)
		}
		mu.Lock()
		defer mu.Unlock()
		failed[event.Device] = event.FailedChecks
	})
	return func(out chan<- prometheus.Metric) {
		ids, held := service.IDs(), map[string]int{}
		mu.Lock()
		defer mu.Unlock()
		for _, id := range ids {
			if n, isKnown := failed[id]; isKnown {
				held[id] = n
				gaugesTo(out)(desc, float64(n), label(id))
			}
		}
		failed = held
	}
}
