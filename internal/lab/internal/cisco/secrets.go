package cisco

import (
	"slices"
	"strings"

	"goproxy/internal/lab/internal/passhash"
)

// HoldsPassword reports whether password is the one that a line of config holds, as "secret|password TYPE TEXT".
func HoldsPassword(line, password string) bool {
	words := strings.Fields(line)
	i := slices.IndexFunc(words, func(word string) bool { return word == "secret" || word == "password" })
	if i < 0 || i+2 >= len(words) {
		return false
	}
	if words[i+1] == "0" {
		return words[i+2] == password
	}
	return passhash.Matches(words[i+2], password)
}

// Admits reports whether the running config has this user with this password.
func (s *Switch) Admits(user, password string) bool {
	return Read(s, func(st *State) bool {
		for _, account := range st.Config.All("username " + user + " ") {
			if HoldsPassword(strings.TrimPrefix(account.Line, "username "+user), password) {
				return s.CountLogin(true)
			}
		}
		return s.CountLogin(false)
	})
}
