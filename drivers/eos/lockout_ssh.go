package eos

import (
	"cmp"

	"goproxy/drivers"
)

func sshOf(config outline) outline { return config.section("management ssh") }

func lostSSH(before, after outline, _ drivers.Access) string {
	portOf := func(config outline) string { return cmp.Or(sshOf(config).after("server-port "), "22") }
	switch {
	case servesSSHAnywhere(before) && !servesSSHAnywhere(after):
		return "SSH"
	case portOf(before) != portOf(after):
		return "SSH on port " + portOf(before)
	}
	return ""
}

// servesSSH follows EOS in serving every VRF unless it is shut down. A VRF's own setting wins.
func servesSSH(config outline, vrf string) bool {
	own := sshOf(config).section("vrf " + vrf)
	return own.has("no shutdown") || !own.has("shutdown") && !sshOf(config).has("shutdown")
}

func servesSSHAnywhere(config outline) bool {
	for vrf := range sshOf(config).all("vrf ") {
		if servesSSH(config, vrf) {
			return true
		}
	}
	return !sshOf(config).has("shutdown")
}

// hasKey reports whether a local user has an SSH key, in the words of any release.
func hasKey(config outline, username string) bool {
	return cmp.Or(config.after("username "+username+" ssh-key "), config.after("username "+username+" sshkey ")) != ""
}
