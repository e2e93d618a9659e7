// Package metrics describes a daemon to Prometheus. Every label's
// values come from a fixed set, the function table or the inventory.
package metrics

import (
	"context"
	"net/http"
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"goproxy/internal/daemon"
	"goproxy/proxy"
)

// Handler serves the metrics of a service, which it observes from now on.
func Handler(service *daemon.Service, version string) http.Handler {
	runs := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "goproxy_runs_total", Help: "Jobs that have ended on a device.",
	}, []string{"function", "outcome"})
	durations := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "goproxy_run_duration_seconds", Help: "How long a job took on a device.",
		Buckets: []float64{.01, .05, .25, 1, 2.5, 5, 10, 30, 60, 300},
	}, []string{"function"})
	reloaded := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "goproxy_last_reload_successful", Help: "Whether the configuration was accepted when it was last read.",
	})
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "goproxy_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": label(version), "goversion": runtime.Version()},
	})
	unfinished := prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "goproxy_jobs_unfinished", Help: "Jobs that have been taken and have not ended.",
	}, func() float64 { return float64(service.Unfinished()) })
	reloaded.Set(1)
	build.Set(1)

	service.Observe(func(event daemon.Event) {
		switch event.Kind {
		case daemon.RunEnded:
			runs.WithLabelValues(label(event.Function), string(event.Outcome)).Inc()
			if event.Seconds > 0 { // or it never started
				durations.WithLabelValues(label(event.Function)).Observe(event.Seconds)
			}
		case daemon.Reloaded:
			reloaded.Set(number(event.Error == ""))
		}
	})
	registry := prometheus.NewRegistry()
	registry.MustRegister(runs, durations, reloaded, build, unfinished, newDevices(service),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if cluster := service.Cluster(); cluster != nil {
		registry.MustRegister(
			prometheus.NewGaugeFunc(prometheus.GaugeOpts{
				Name: "goproxy_cluster_lease_valid", Help: "Whether this instance is sure of its devices.",
			}, func() float64 { return number(cluster.ClusterStatus().Leased) }),
			prometheus.NewGaugeFunc(prometheus.GaugeOpts{
				Name: "goproxy_cluster_devices_unowned", Help: "Devices that this instance waits for, or that no instance can take.",
			}, func() float64 { return float64(cluster.ClusterStatus().Unowned) }),
		)
	}
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// devices asks for the devices at each scrape, so that one which a reload drops leaves no series behind.
type devices struct {
	service                     *daemon.Service
	byState, up, drift, history *prometheus.Desc
}

func newDevices(service *daemon.Service) devices {
	return devices{
		service: service,
		byState: prometheus.NewDesc("goproxy_devices", "Held devices in each state.", []string{"state"}, nil),
		up:      prometheus.NewDesc("goproxy_device_up", "Whether the device answers and accepts the login.", []string{"device"}, nil),
		drift:   prometheus.NewDesc("goproxy_device_drift", "Whether the last whole highstate left changes pending.", []string{"device"}, nil),
		history: prometheus.NewDesc("goproxy_history_readable", "Whether the job history can be read.", nil, nil),
	}
}

func (d devices) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{d.byState, d.up, d.drift, d.history} {
		out <- desc
	}
}

func (d devices) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, v float64, labels ...string) {
		for i, name := range labels {
			labels[i] = label(name)
		}
		if metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, v, labels...); err == nil {
			out <- metric
		}
	}
	all, err := d.service.Status(context.Background())
	gauge(d.history, number(err == nil))
	counts := map[proxy.HealthState]float64{
		proxy.Connecting: 0, proxy.Up: 0, proxy.Down: 0, proxy.Refused: 0, proxy.WrongDevice: 0, proxy.Misconfigured: 0, proxy.NoLogin: 0,
	}
	for _, status := range all {
		counts[status.State]++
		gauge(d.up, number(status.State == proxy.Up), status.ID)
		if status.Drift != nil {
			gauge(d.drift, number(*status.Drift), status.ID)
		}
	}
	for state, count := range counts {
		gauge(d.byState, count, string(state))
	}
}

func number(truth bool) float64 {
	if truth {
		return 1
	}
	return 0
}
