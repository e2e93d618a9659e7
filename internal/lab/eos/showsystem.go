package eos

import (
	"fmt"
	"slices"
	"time"
)

// A simulated switch is lightly loaded, has never crashed, and has no record of why it started.

const loadAverage = 0.2

func (c *cli) showUptime(call) (reply, error) {
	return reply{text: c.sw.uptimeLine(), model: object{
		"upTime": c.sw.uptime().Seconds(), "currentTime": epochSeconds(c.sw.options.Now()), "users": 1,
		"loadAvg": slices.Repeat([]float64{loadAverage}, 3),
	}}, nil
}

func (s *Switch) uptimeLine() string {
	return fmt.Sprintf(" %s up %d days,  1 user,  load average: %.2f, %.2[3]f, %.2[3]f\n",
		s.options.Now().UTC().Format(time.TimeOnly), int(s.uptime().Hours())/24, loadAverage)
}

func (c *cli) showTop(call) (reply, error) {
	return reply{
		text: "top -" + c.sw.uptimeLine() + fmt.Sprintf("Tasks: 250 total,   1 running, 249 sleeping,   0 stopped,   0 zombie\n"+
			"%%Cpu(s):  4.0 us,  1.0 sy,  0.0 ni, 95.0 id,  0.0 wa,  0.0 hi,  0.0 si,  0.0 st\n"+
			"KiB Mem :  %d total,  %d free,  %d used,        0 buff/cache\n", memTotal, memFree, memTotal-memFree),
		model: object{
			"timeInfo": object{"upTime": c.sw.uptime().Seconds(), "loadAvg": slices.Repeat([]float64{loadAverage}, 3)},
			"cpuInfo":  object{"%Cpu(s)": object{"user": 4.0, "system": 1.0, "idle": 95.0}},
		},
	}, nil
}

func (c *cli) showReloadCause(call) (reply, error) {
	return reply{text: "No information available\n", model: object{"resetCauses": []object{}, "full": false}}, nil
}

func (c *cli) showCoreFiles(call) (reply, error) {
	return reply{text: "Operating in compressed deferred mode\n", model: object{"mode": "compressedDeferred", "coreFiles": []string{}}}, nil
}

func (c *cli) showCrashes(call) (reply, error) { return reply{}, nil }

func (c *cli) showZeroTouch(call) (reply, error) {
	return reply{text: "ZeroTouch Mode: Disabled\n", model: object{"mode": "disabled"}}, nil
}
