package junos

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"time"
)

// readRPC answers the RPCs that only read.
func (s *Switch) readRPC(call *element) string {
	switch call.name() {
	case "get-software-information":
		return wrap("software-information", leaf("host-name", s.hostname()), leaf("product-model", model),
			leaf("product-name", model), leaf("junos-version", string(s.options.Release)))
	case "get-chassis-inventory":
		return wrap("chassis-inventory", wrap(`chassis junos:style="inventory"`, leaf("name", "Chassis"),
			leaf("serial-number", fmt.Sprintf("PE%X", s.identity()[:5])), leaf("description", "EX4400-48T")))
	case "get-route-engine-information":
		return wrap("route-engine-information", wrap("route-engine", leaf("slot", "0"), leaf("mastership-state", "master"),
			leaf("status", "OK"), leaf("model", "EX4400-48T"), s.sinceBoot("up-time")))
	case "get-system-uptime-information":
		last := s.history[0]
		return wrap("system-uptime-information", wrap("current-time", dateTime(s.options.Now())),
			wrap("system-booted-time", dateTime(s.booted), s.sinceBoot("time-length")),
			wrap("last-configured-time", dateTime(last.at), leaf("user", last.user)),
			wrap("uptime-information", s.sinceBoot("up-time")))
	case "get-commit-information":
		return s.commitInformation()
	case "get-commit-revision-information":
		return wrap("commit-revision-information", leaf("revision", s.history[0].id()), s.history[0].fields())
	case "get-rollback-information":
		return s.rollbackInformation(call)
	case "file-show":
		return s.showFile(call.value("filename"))
	case "get-interface-information":
		return s.interfaceInformation(call)
	case "get-lldp-neighbors-information":
		return s.lldpNeighbours("")
	case "get-lldp-interface-neighbors":
		return s.lldpNeighbours(call.value("interface-device"))
	case "get-bgp-neighbor-information":
		return s.bgpInformation(call, s.peerDetail)
	case "get-bgp-summary-information":
		return s.bgpInformation(call, s.peerSummary)
	case "get-instance-information":
		return s.instanceInformation()
	case "get-arp-table-information":
		return s.arpTable()
	case "get-ethernet-switching-table-information":
		return s.macTable()
	}
	return rpcErrors(badWord(call.name()))
}

func (s *Switch) hostname() string {
	return cmp.Or(s.running().Find("system", "host-name").Value(), "Amnesiac")
}

// identity is the source of the switch's serial number and MAC addresses.
func (s *Switch) identity() []byte {
	sum := sha256.Sum256([]byte(s.options.Name))
	return sum[:]
}

func (s *Switch) uptime() time.Duration { return s.options.Now().Sub(s.booted).Truncate(time.Second) }

func (s *Switch) sinceBoot(name string) string {
	return timed(name, int64(s.uptime().Seconds()), s.uptime().String())
}

// showFile has the files from which junos-eznc reads facts.
func (s *Switch) showFile(name string) string {
	switch name {
	case "/etc/hosts.junos":
		return leaf("file-content", "\n128.0.0.1 master re0\n")
	case "/etc/resolv.conf", "/var/etc/resolv.conf":
		text := "\n"
		for _, server := range s.running().Find("system", "name-server").All("") {
			text += "nameserver " + server.Name() + "\n"
		}
		return leaf("file-content", text)
	}
	return rpcErrors(refusal("could not resolve file: %s", name))
}
