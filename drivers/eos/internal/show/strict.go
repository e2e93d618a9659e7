package show

import (
	"fmt"

	"goproxy/drivers/getters"
)

// Strict implements [getters.StrictReader] for the commands of the health checks.
func (s Switch) Strict() getters.Getters {
	s.strict = true
	return s
}

// checkShape returns an error for a model in which a health check would find nothing, whatever is up.
func checkShape(command string, model node) error {
	if err := printedRefusal(command, model); err != nil {
		return err
	}
	key, fits := "", node.isObject
	switch command {
	case showPeers4, showPeers6, showFamilies:
		key = "vrfs"
	case "show interfaces":
		key = "interfaces"
	case "show lldp neighbors":
		key, fits = "lldpNeighbors", node.isList
	case "show mlag":
		key, fits = "state", func(state node) bool { return state.text() != "" }
	}
	if key != "" && !fits(model.at(key)) {
		return unknownShape(command, key)
	}
	field := map[string]string{"show interfaces": "lineProtocolStatus", "show mlag interfaces": "status"}[command]
	for _, port := range model.at("interfaces").members() {
		if field != "" && port.at(field).text() == "" {
			return unknownShape(command, field)
		}
	}
	return nil
}

func unknownShape(command, field string) error {
	return fmt.Errorf("the reply to '%s' is of an unknown shape: its field '%s' is missing or not understood", command, field)
}
