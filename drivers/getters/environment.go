package getters

import "goproxy/value"

// Environment is get_environment.
type Environment struct {
	Fans     []Fan
	Sensors  []Sensor
	Supplies []PowerSupply
	CPUs     []CPU
	// TotalRAM and UsedRAM are in KiB, or -1.
	TotalRAM, UsedRAM int
}

// Fan is a fan or a fan tray.
type Fan struct {
	Name string
	OK   bool
}

// Sensor is a thermometer.
type Sensor struct {
	Name            string
	Celsius         float64
	Alert, Critical bool
}

// PowerSupply has its figures in watts, or -1.
type PowerSupply struct {
	Name             string
	OK               bool
	Capacity, Output float64
}

// CPU is a processor, and how busy it is in percent.
type CPU struct {
	Index int
	Usage float64
}

// Value implements [Result].
func (e Environment) Value() any {
	return value.NewDict(
		"fans", keyed(e.Fans, func(f Fan) (_, _ any) { return f.Name, value.NewDict("status", f.OK) }),
		"temperature", keyed(e.Sensors, func(s Sensor) (_, _ any) {
			return s.Name, value.NewDict("temperature", s.Celsius, "is_alert", s.Alert, "is_critical", s.Critical)
		}),
		"power", keyed(e.Supplies, func(p PowerSupply) (_, _ any) {
			return p.Name, value.NewDict("status", p.OK, "capacity", p.Capacity, "output", p.Output)
		}),
		"cpu", keyed(e.CPUs, func(c CPU) (_, _ any) { return c.Index, value.NewDict("%usage", c.Usage) }),
		"memory", value.NewDict("available_ram", e.TotalRAM, "used_ram", e.UsedRAM),
	)
}
