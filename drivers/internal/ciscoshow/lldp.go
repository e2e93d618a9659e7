package ciscoshow

import (
	"cmp"
	"slices"
	"strings"

	"goproxy/drivers/getters"
	"goproxy/internal/lazy"
)

var (
	lldpField = lazy.Regexp(`^(Local (?:Intf|Interface|Port id)|(?:Chassis|Port) id|Port Description|` +
		`System (?:Name|Description)|(?:System|Enabled) Capabilities) *[:-](.*)`)
	capabilityNames = map[string]string{
		"B": "bridge", "C": "docsis-cable-device", "P": "repeater", "R": "router",
		"S": "station", "T": "telephone", "W": "wlan-access-point",
	}
)

// Neighbors reads "show lldp neighbors detail". Older releases of IOS leave LocalPort empty.
func Neighbors(output string) (all getters.LLDPDetails) {
	for _, f := range lldpRecords(output) {
		all = append(all, getters.LLDPDetail{
			LLDPNeighbor: getters.LLDPNeighbor{
				LocalPort: FullName(cmp.Or(f["Local Intf"], f["Local Interface"], f["Local Port id"])),
				Hostname:  f["System Name"], Port: f["Port id"],
			},
			ChassisID: f["Chassis id"], PortDescription: f["Port Description"], SystemDescription: f["System Description"],
			Capabilities: capabilities(f["System Capabilities"]), Enabled: capabilities(f["Enabled Capabilities"]),
		})
	}
	return all
}

// lldpRecords returns each neighbour's fields. A field that comes again starts the next neighbour.
func lldpRecords(output string) (records []map[string]string) {
	var record map[string]string
	describing := false // IOS puts the system's description on the line below its label
	for line := range strings.Lines(output) {
		field := lldpField().FindStringSubmatch(line)
		if field == nil {
			if describing {
				record["System Description"], describing = strings.TrimSpace(line), false
			}
			continue
		}
		label, text := field[1], strings.TrimSpace(field[2])
		if _, again := record[label]; again || record == nil {
			record = map[string]string{}
			records = append(records, record)
		}
		describing = label == "System Description" && text == ""
		if strings.Contains(text, "not advertised") {
			text = ""
		}
		record[label] = text
	}
	return records
}

func capabilities(codes string) (names []string) {
	for code := range strings.FieldsSeq(strings.ReplaceAll(codes, ",", " ")) {
		names = append(names, cmp.Or(capabilityNames[strings.ToUpper(code)], "other"))
	}
	slices.Sort(names)
	return names
}
