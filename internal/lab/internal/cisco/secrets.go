package cisco

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
)

// Hash has the look of a Cisco hash of some type, with a fresh salt, but not its cost.
func Hash(kind, password string) string { return salted(kind, rand.Text()[:8], password) }

func salted(kind, salt, password string) string {
	sum := sha256.Sum256([]byte(salt + password))
	return "$" + kind + "$" + salt + "$" + strings.ReplaceAll(base64.RawStdEncoding.EncodeToString(sum[:]), "+", ".")
}

// Opens reports whether password is the one that a line of config holds, as "secret|password TYPE TEXT".
func Opens(line, password string) bool {
	words := strings.Fields(line)
	i := slices.IndexFunc(words, func(word string) bool { return word == "secret" || word == "password" })
	if i < 0 || i+2 >= len(words) {
		return false
	}
	kind, stored := words[i+1], words[i+2]
	if parts := strings.Split(stored, "$"); kind != "0" {
		return len(parts) == 4 && stored == salted(parts[1], parts[2], password)
	}
	return stored == password
}

// Admits reports whether the running config has this user with this password.
func (s *Switch) Admits(user, password string) bool {
	return Read(s, func(st *State) bool {
		for _, account := range st.Config.All("username " + user + " ") {
			if Opens(strings.TrimPrefix(account.Line, "username "+user), password) {
				return true
			}
		}
		return s.CountLogin(false)
	})
}
