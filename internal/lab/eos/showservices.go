package eos

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"goproxy/internal/lab/internal/syntax"
)

// showNTPAssociations has every server answer, and follows the preferred one, or else the first.
func (c *cli) showNTPAssociations(call) (reply, error) {
	const width = 15 // names are cut to it
	var hosts []string
	chosen := -1
	for line := range c.sw.running.Top().All("ntp server ") {
		words := strings.Fields(line)
		if words[0] == "vrf" && len(words) > 2 {
			words = words[2:]
		}
		if chosen < 0 && slices.Contains(words, "prefer") {
			chosen = len(hosts)
		}
		hosts = append(hosts, words[0])
	}
	if len(hosts) == 0 {
		return reply{text: "NTP is disabled.\n"}, nil
	}
	text := "     remote           refid      st t when poll reach   delay   offset  jitter\n" + strings.Repeat("=", 78) + "\n"
	for i, host := range hosts {
		mark := '+'
		if i == max(chosen, 0) {
			mark = '*'
		}
		text += fmt.Sprintf("%c%-*.*s .GPS.            1 u %4d   64  377    0.500    0.125   0.050\n",
			mark, width, width, host, int(c.sw.uptime().Seconds())%64+1)
	}
	return reply{text: text}, nil
}

func (c *cli) showSNMP(in call) (reply, error) {
	top := c.sw.running.Top()
	key, label, value := in.last(), "Contact", top.Value("snmp-server "+in.last()+" ")
	switch key {
	case "location":
		label = "Location"
	case "chassis":
		key, label, value = "chassisId", "Chassis", cmp.Or(top.Value("snmp-server chassis-id "), c.sw.serialNumber())
	}
	return reply{text: label + ": " + value + "\n", model: object{key: value}}, nil
}

// showAccounts has no hashes in it, as the recordings have none under "secret".
func (c *cli) showAccounts(call) (reply, error) {
	users := map[string]object{}
	for line := range c.sw.running.Top().All("username ") {
		words := strings.Fields(line)
		name, settings := words[0], words[1:]
		if users[name] == nil {
			users[name] = object{"username": name, "privLevel": 1}
		}
		if len(settings) > 1 && strings.HasPrefix(settings[0], "ssh") {
			if settings[1] != "secondary" {
				users[name]["sshAuthorizedKey"] = strings.Join(settings[1:], " ")
			}
			continue
		}
		if level, err := strconv.Atoi(syntax.After(settings, "privilege")); err == nil {
			users[name]["privLevel"] = level
		}
		if role := syntax.After(settings, "role"); role != "" {
			users[name]["role"] = role
		}
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(users)) {
		role, _ := users[name]["role"].(string)
		fmt.Fprintf(&text, "user: %s\n       role: %s\n       privilege level: %v\n", name, cmp.Or(role, "<unknown>"), users[name]["privLevel"])
	}
	return reply{text: text.String(), model: object{"users": users}}, nil
}

// showEnvironment describes a healthy switch with two of everything.
func (c *cli) showEnvironment(in call) (reply, error) {
	var fans, sensors []object
	supplies := object{}
	for _, label := range []string{"1", "2"} {
		fans = append(fans, object{"label": label, "status": "ok", "speed": 40})
		sensors = append(sensors, object{
			"name": "TempSensor" + label, "hwStatus": "ok", "inAlertState": false,
			"currentTemperature": 34.5, "overheatThreshold": 85.5, "criticalThreshold": 95.5,
		})
		supplies[label] = object{"state": "ok", "modelName": "PWR-SIM", "capacity": 460.5, "outputPower": 72.5}
	}
	none := []object{}
	switch in.last() {
	case "cooling":
		return reply{
			text:  "System cooling status is: Ok\n",
			model: object{"systemStatus": "coolingOk", "fanTraySlots": fans, "powerSupplySlots": none},
		}, nil
	case "temperature":
		return reply{
			text:  "System temperature status is: Ok\n",
			model: object{"systemStatus": "temperatureOk", "tempSensors": sensors, "cardSlots": none, "powerSupplySlots": none},
		}, nil
	}
	return reply{text: "Power supply 1: Ok\nPower supply 2: Ok\n", model: object{"powerSupplies": supplies}}, nil
}

func (c *cli) showTop(call) (reply, error) {
	return reply{text: fmt.Sprintf("top - %s up %d days,  1 user,  load average: 0.20, 0.20, 0.20\n"+
		"Tasks: 250 total,   1 running, 249 sleeping,   0 stopped,   0 zombie\n"+
		"%%Cpu(s):  4.0 us,  1.0 sy,  0.0 ni, 95.0 id,  0.0 wa,  0.0 hi,  0.0 si,  0.0 st\n"+
		"KiB Mem :  %d total,  %d free,  %d used,        0 buff/cache\n",
		c.sw.options.Now().UTC().Format(time.TimeOnly), int(c.sw.uptime().Hours())/24, memTotal, memFree, memTotal-memFree)}, nil
}
