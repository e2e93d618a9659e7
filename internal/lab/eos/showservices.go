package eos

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/lab/internal/syntax"
)

// ntpServers has every server answer, and follows the preferred one, or else the first.
func (s *Switch) ntpServers() (hosts []string, chosen int) {
	chosen = -1
	for line := range s.running.Top().All("ntp server ") {
		words := strings.Fields(line)
		if words[0] == "vrf" && len(words) > 2 {
			words = words[2:]
		}
		if chosen < 0 && slices.Contains(words, "prefer") {
			chosen = len(hosts)
		}
		hosts = append(hosts, words[0])
	}
	return hosts, max(chosen, 0)
}

const ntpDisabled = "NTP is disabled.\n"

func (c *cli) showNTPStatus(call) (reply, error) {
	hosts, chosen := c.sw.ntpServers()
	if len(hosts) == 0 {
		return reply{text: ntpDisabled, model: object{"status": "disabled"}}, nil
	}
	return reply{
		text:  "synchronised to NTP server (" + hosts[chosen] + ") at stratum 2\n   time correct to within 10 ms\n   polling server every 64 s\n",
		model: object{"status": "synchronised", "server": hosts[chosen], "stratum": 2, "pollingInterval": 64},
	}, nil
}

func (c *cli) showNTPAssociations(call) (reply, error) {
	const width = 15 // names are cut to it
	hosts, chosen := c.sw.ntpServers()
	peers := object{}
	text := "     remote           refid      st t when poll reach   delay   offset  jitter\n" + strings.Repeat("=", 78) + "\n"
	if len(hosts) == 0 {
		text = ntpDisabled
	}
	for i, host := range hosts {
		mark, condition := '+', "candidate"
		if i == chosen {
			mark, condition = '*', "sys.peer"
		}
		peers[host] = object{"peerIpAddr": host, "condition": condition, "stratumLevel": 1, "refid": ".GPS."}
		text += fmt.Sprintf("%c%-*.*s .GPS.            1 u %4d   64  377    0.500    0.125   0.050\n",
			mark, width, width, host, int(c.sw.uptime().Seconds())%64+1)
	}
	return reply{text: text, model: object{"peers": peers}}, nil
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
