package config

import (
	"fmt"
	"slices"
	"strings"
)

// Check returns what a commit would refuse in a config that loaded well.
func (n *Node) Check() []*Problem {
	var problems []*Problem
	refuse := func(path, element, message string) {
		problems = append(problems, &Problem{Path: strings.TrimSpace("[edit "+path) + "]", Element: element, Message: message})
	}
	if n.Find("system", "root-authentication") == nil {
		refuse("", "system", "Missing mandatory statement: 'root-authentication'")
	}
	for _, user := range n.Find("system", "login").All("user") {
		if user.Find("class") == nil {
			refuse("system login", user.title(), "Missing mandatory statement: 'class'")
		}
	}
	for _, port := range n.Find("interfaces").All("") {
		for _, unit := range port.All("unit") {
			path, switching := "interfaces "+port.name+" "+unit.title(), unit.Find("family ethernet-switching")
			if switching != nil && len(unit.All("family")) > 1 {
				refuse(path, "family", "Family ethernet-switching and rest of the families are mutually exclusive")
			}
			for member := range strings.FieldsSeq(switching.Find("vlan", "members").Value()) {
				if member != "all" && strings.Trim(member, "0123456789-") != "" && n.Find("vlans", member) == nil {
					refuse(path, "vlan", fmt.Sprintf("Interface %s.%s: vlan %s is not defined", port.name, unit.name, member))
				}
			}
		}
	}
	for _, group := range n.Find("protocols", "bgp").All("group") {
		for _, policy := range slices.Concat(group.All("import"), group.All("export")) {
			for _, name := range policy.values {
				if n.Find("policy-options", "policy-statement "+name) == nil {
					refuse("protocols bgp "+group.title(), policy.rule.keyword, "Policy error: Policy "+name+" referenced but not defined")
				}
			}
		}
	}
	return problems
}
