package eos

import (
	"cmp"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
)

func sshOf(config *conftree.Section) *conftree.Section { return config.Child("management ssh") }

func lostSSH(before, after *conftree.Section, _ drivers.Access) string {
	portOf := func(config *conftree.Section) string { return cmp.Or(sshOf(config).Value("server-port "), "22") }
	switch {
	case servesSSHAnywhere(before) && !servesSSHAnywhere(after):
		return "SSH"
	case portOf(before) != portOf(after):
		return "SSH on port " + portOf(before)
	}
	return ""
}

// servesSSH follows EOS in serving every VRF unless it is shut down. A VRF's own setting wins.
func servesSSH(config *conftree.Section, vrf string) bool {
	own := sshOf(config).Child("vrf " + vrf)
	return own.Prints("no shutdown") || !own.Prints("shutdown") && !sshOf(config).Prints("shutdown")
}

func servesSSHAnywhere(config *conftree.Section) bool {
	for vrf := range sshOf(config).After("vrf ") {
		if servesSSH(config, vrf) {
			return true
		}
	}
	return !sshOf(config).Prints("shutdown")
}

// hasKey reports whether a local user has an SSH key, in the words of any release.
func hasKey(config *conftree.Section, username string) bool {
	return cmp.Or(config.Value("username "+username+" ssh-key "), config.Value("username "+username+" sshkey ")) != ""
}
