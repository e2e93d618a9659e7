package show

import (
	"context"
	"math"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

// Environment asks for the model first, since a virtual switch has no power supply.
func (s Switch) Environment(ctx context.Context) (env getters.Environment, _ error) {
	version, err := s.model(ctx, "show version")
	if err != nil {
		return env, err
	}
	models, err := s.models(ctx, "show system environment cooling", "show system environment temperature")
	if err != nil {
		return env, err
	}
	for _, tray := range models[0].at("fanTraySlots").items() {
		env.Fans = append(env.Fans, getters.Fan{Name: tray.at("label").text(), OK: tray.at("status").text() == "ok"})
	}
	env.Sensors = sensors(models[1])
	if env.Supplies, err = s.supplies(ctx, strings.ToLower(version.at("modelName").text())); err != nil {
		return env, err
	}
	top, err := s.text(ctx, "show processes top once")
	env.CPUs = cpus(top)
	env.TotalRAM, env.UsedRAM = memory(top)
	return env, err
}

func sensors(model node) (all []getters.Sensor) {
	for _, part := range slices.Concat(model.at("cardSlots").items(), model.at("powerSupplySlots").items(), []node{model}) {
		for _, sensor := range part.at("tempSensors").items() {
			celsius := sensor.at("currentTemperature").float(0)
			exceeds := func(threshold string) bool { return celsius > sensor.at(threshold).float(math.Inf(1)) }
			all = append(all, getters.Sensor{
				Name: sensor.at("name").text(), Celsius: celsius, Alert: exceeds("overheatThreshold"), Critical: exceeds("criticalThreshold"),
			})
		}
	}
	return all
}

func (s Switch) supplies(ctx context.Context, product string) (all []getters.PowerSupply, _ error) {
	if product == "veos" || product == "ceoslab" {
		return nil, nil
	}
	model, err := s.model(ctx, "show system environment power")
	if drivers.Rejected(err) && strings.Contains(product, "eos") {
		return nil, nil // another virtual one, such as vEOS-lab
	}
	for name, supply := range model.at("powerSupplies").members() {
		state := supply.at("state").text()
		all = append(all, getters.PowerSupply{
			Name: name, OK: state == "ok" || state == "",
			Capacity: supply.at("capacity").float(-1), Output: supply.at("outputPower").float(-1),
		})
	}
	return all, err
}

// The summary of top, whose units and spacing vary by release.
var (
	topIdle   = lazy.Regexp(`Cpu\(s\).*?([\d.]+)[% ]id`)
	topMemory = lazy.Regexp(`(?m)^(?:([KMG])iB )?Mem *: *([\d.]+)[k+ ]*total.*?([\d.]+)[k+ ]*used`)
)

func cpus(top string) []getters.CPU {
	idle := topIdle().FindStringSubmatch(top)
	if idle == nil {
		return nil
	}
	return []getters.CPU{{Usage: math.Round(10*(100-parse.FloatOr(idle[1], 100))) / 10}}
}

// memory returns KiB.
func memory(top string) (total, used int) {
	m := topMemory().FindStringSubmatch(top)
	if m == nil {
		return -1, -1
	}
	unit := math.Pow(1024, float64(strings.Index("KMG", m[1])))
	return int(parse.FloatOr(m[2], 0) * unit), int(parse.FloatOr(m[3], 0) * unit)
}
