package eos

import (
	"slices"
	"strconv"
	"strings"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
)

const defaultLevel = 1

func usersOf(config *conftree.Section) (users []drivers.User) {
	for tail := range config.After("username ") {
		w := conftree.Words(strings.Fields(tail))
		i := slices.IndexFunc(users, func(user drivers.User) bool { return user.Name == w[0] })
		if i < 0 {
			i, users = len(users), append(users, drivers.User{Name: w[0], Level: new(defaultLevel)})
		}
		readAccount(&users[i], w[1:])
	}
	return users
}

// readAccount takes in what follows the name in one of a user's lines.
func readAccount(user *drivers.User, w conftree.Words) {
	if first := w.At(0); first == "ssh-key" || first == "sshkey" {
		if w.At(1) == "secondary" {
			user.SSHKeys = append(user.SSHKeys, strings.Join(w[2:], " "))
		} else {
			user.SSHKeys = slices.Insert(user.SSHKeys, 0, strings.Join(w[1:], " "))
		}
		return
	}
	for i := 0; i < len(w)-1; i += 2 {
		switch w[i] {
		case "privilege":
			if level, err := strconv.Atoi(w[i+1]); err == nil {
				user.Level = &level
			}
		case "role":
			user.Role = w[i+1]
		case "secret":
			user.Password = w[len(w)-1]
		}
	}
}

// account returns the start of a user's lines, and the user if there is one.
func (s *script) account(name string) (start string, present drivers.User) {
	for tail := range s.running.After("username " + name + " ") {
		present.Name = name
		readAccount(&present, strings.Fields(tail))
	}
	return "username " + s.word("the user name "+strconv.Quote(name), name), present
}

// setUser relies on EOS to keep the attributes that a line does not name.
func (s *script) setUser(user drivers.User) {
	start, present := s.account(user.Name)
	var level, secret string
	if user.Level != nil {
		level = "privilege " + strconv.Itoa(*user.Level)
	}
	isNew := present.Name == ""
	losesKeys := user.SSHKeys != nil && len(present.SSHKeys) > 0 && present.Password == ""
	switch {
	case user.Password != "":
		secret = s.secret(user)
	case user.NoPassword && isNew:
		secret = "nopassword"
	case len(user.SSHKeys) > 0 && isNew:
		secret = "secret *" // with nopassword, anyone could log in without the key
	case !user.NoPassword && len(user.SSHKeys) == 0 && (isNew || losesKeys):
		s.refuse("the user %q would have neither a password nor an SSH key, so anyone could log in; "+
			"give one, or else 'nopassword: true'", user.Name)
	}
	if level+secret != "" {
		s.add(start, level, secret)
	}
	if user.SSHKeys != nil {
		s.setKeys(start, len(present.SSHKeys), user.SSHKeys)
	}
}

func (s *script) secret(user drivers.User) string {
	what := "the password of " + strconv.Quote(user.Name)
	switch password := s.word(what, user.Password); {
	case password == "*":
		return "secret *"
	case !isHash(password):
		return "secret 0 " + password
	case password[1] == '1':
		return "secret 5 " + password
	case password[1] == '6':
		return "secret sha512 " + password
	case password[1] == 'y':
		return "secret yescrypt " + password
	}
	s.refuse("%s is a kind of hash that EOS does not take; use one that starts with $6$", what)
	return ""
}

func (s *script) setKeys(start string, present int, keys []string) {
	slots := []string{"ssh-key", "ssh-key secondary"} // the keywords of the first key and of the second
	if len(keys) > len(slots) {
		s.refuse("%s: EOS keeps at most %d SSH keys for a user, not %d", start, len(slots), len(keys))
		return
	}
	for i := min(present, len(slots)) - 1; i >= len(keys); i-- {
		s.add("no", start, slots[i])
	}
	for i, key := range keys {
		// Any other first word, such as "file", may be a keyword.
		if kind, _, _ := strings.Cut(key, "-"); kind != "ssh" && kind != "ecdsa" && kind != "sk" {
			s.refuse("%s: SSH key %d must start with its type, such as ssh-ed25519", start, i+1)
		}
		s.add(start, slots[i], s.text(start+": an SSH key", key))
	}
}

func (s *script) removeUser(user drivers.User) {
	start, present := s.account(user.Name)
	if user.NameOnly() {
		s.add("no", start)
		return
	}
	if present.Name == "" {
		return // The lines below would create the user.
	}
	if user.Level != nil {
		s.add(start, "privilege", strconv.Itoa(defaultLevel))
	}
	if user.Password != "" {
		s.add(start, "nopassword")
	}
	if had := len(present.SSHKeys); user.SSHKeys != nil {
		s.setKeys(start, had, slices.DeleteFunc(present.SSHKeys, func(key string) bool { return slices.Contains(user.SSHKeys, key) }))
	}
}
