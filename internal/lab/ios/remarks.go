package ios

import (
	"strings"

	"goproxy/internal/lab/internal/cisco"
	"goproxy/internal/lab/internal/ciscoconfig"
)

// remark shows that a percent sign tells nothing: most of these lines are taken, and one that is refused has none.
func remark(config, section *ciscoconfig.Node, words []string) cisco.Remark {
	line := strings.Join(words, " ")
	switch {
	case section == nil:
	case words[0] == "vlan" && config.Has("vtp mode client"):
		return cisco.Remark{Text: "VTP VLAN configuration not allowed when device is in CLIENT mode.", Refuses: true}
	case len(words) == 2 && words[0] == "class" && words[1] != "class-default" &&
		!config.Has("class-map match-all "+words[1]) && !config.Has("class-map match-any "+words[1]):
		return cisco.Remark{Text: "% class map " + words[1] + " not configured", Refuses: true}
	case len(words) > 1 && words[0] == "service-policy" && words[1] != "type" && !config.Has("policy-map "+words[len(words)-1]):
		return cisco.Remark{Text: "% policy map " + words[len(words)-1] + " not configured", Refuses: true}
	case words[0] == "auto-cost":
		return cisco.Remark{Text: "% OSPF: Reference bandwidth is changed. \n        Please ensure reference bandwidth is consistent across all routers."}
	case strings.HasPrefix(line, "ip route 0.0.0.0 0.0.0.0 Gi") && len(words) == 5:
		return cisco.Remark{Text: "%Default route without gateway, if not a point-to-point interface, may impact performance"}
	case line == "login" && section.Value("password ") == "":
		return cisco.Remark{Text: "% Login disabled on line 1, until 'password' is set"}
	case line == "shutdown" && strings.HasPrefix(section.Line, "interface "):
		return cisco.Remark{Log: "%LINK-5-CHANGED: Interface " + strings.TrimPrefix(section.Line, "interface ") + ", changed state to administratively down"}
	}
	return cisco.Remark{}
}
