package users

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/internal/lazy"
	"goproxy/internal/modules/net/configtext"
	"goproxy/internal/suggest"
	"goproxy/proxy"
	"goproxy/value"
)

const maxLevel = 15

// hashPattern allows a hash its type in front, which is how one gets through NAPALM's templates.
var hashPattern = lazy.Regexp(`^(?:(?:5|sha512|yescrypt) +)?(\$[1567y]\$\S+|\*)$`)

// readUsers reads a dictionary of names and their details. It has the passwords masked.
func readUsers(call *proxy.Call, byName *value.Dict) ([]drivers.User, error) {
	var (
		users  []drivers.User
		faults []error
	)
	for key, details := range byName.All() {
		user, err := readUser(call, key, details)
		if err != nil {
			faults = append(faults, fmt.Errorf("the user %s: %w", value.Repr(key), err))
		}
		users = append(users, user)
	}
	return users, errors.Join(faults...)
}

func readUser(call *proxy.Call, key, details any) (user drivers.User, err error) {
	name, isText := key.(string)
	if !isText {
		return user, fmt.Errorf("a name must be text, not %s; quote it", value.TypeName(key))
	}
	settings, isDict := details.(*value.Dict)
	if !isDict && details != nil {
		return user, fmt.Errorf("the details must be a dictionary, not %s", value.TypeName(details))
	}
	user.Name = name
	var faults []error
	for field, v := range settings.All() {
		switch {
		case !slices.Contains(fields(), value.Str(field)):
			faults = append(faults, fmt.Errorf("there is no field %s%s", value.Repr(field), suggestField(value.Str(field))))
			continue
		case v == nil:
			continue
		}
		switch field {
		case "level":
			user.Level, err = readLevel(v)
		case "password":
			user.Password, err = readPassword(call, v)
		case "sshkeys":
			user.SSHKeys, err = readKeys(v)
		case "nopassword":
			user.NoPassword, err = readFlag(v)
		default:
			call.Note(fmt.Sprintf("as in Salt, a user's %s is not managed: only level, password and sshkeys are", value.Repr(field)))
			continue
		}
		faults = append(faults, err)
	}
	return user, errors.Join(faults...)
}

// fields are NAPALM's, with role, which users.config gives on EOS, and our own nopassword.
func fields() []string { return []string{"level", "password", "sshkeys", "nopassword", "role"} }

// suggestField also knows the words of a device's config and of Ansible.
func suggestField(name string) string {
	switch name = strings.ToLower(name); {
	case strings.HasPrefix(name, "priv"):
		name = "level"
	case strings.Contains(name, "key"):
		name = "sshkeys"
	case strings.HasPrefix(name, "no"):
	case strings.Contains(name, "pass"), strings.Contains(name, "secret"), strings.Contains(name, "hash"):
		name = "password"
	}
	return cmp.Or(suggest.Question(name, fields()), "; a user has level, password, sshkeys and nopassword")
}

// checkGiven refuses what may not become config, such as a password that stands for none.
// Beside a key, an empty one is how Salt's documentation writes a user who has only that.
func checkGiven(call *proxy.Call, users []drivers.User, given *value.Dict) error {
	faults := []error{configtext.CheckArgument(call.Trace(), "users", given)}
	for _, user := range users {
		details, _ := given.Get(user.Name).(*value.Dict)
		password, isGiven := details.Lookup("password")
		switch name := "the password of " + user.Name; {
		case user.Password != "" && user.NoPassword:
			faults = append(faults, fmt.Errorf("the user %s has both a password and nopassword; remove one", user.Name))
		case user.Password != "", isGiven && len(user.SSHKeys) == 0 && !user.NoPassword:
			faults = append(faults, configtext.CheckSecret(name, password))
		}
	}
	return errors.Join(faults...)
}

func readFlag(v any) (bool, error) {
	flag, ok := v.(bool)
	if !ok {
		return false, fmt.Errorf("nopassword must be true or false, not %s", value.TypeName(v))
	}
	return flag, nil
}

func readLevel(v any) (*int, error) {
	level, ok := v.(int)
	if !ok || level < 0 || level > maxLevel {
		return nil, fmt.Errorf("level must be a whole number from 0 to %d, not %s", maxLevel, value.Repr(v))
	}
	return &level, nil
}

func readPassword(call *proxy.Call, v any) (string, error) {
	password, ok := v.(string)
	if v == false {
		return "", configtext.CheckSecret("password", v)
	} else if !ok {
		return "", fmt.Errorf("password must be text, not %s; quote it", value.TypeName(v))
	}
	if found := hashPattern().FindStringSubmatch(strings.TrimSpace(password)); found != nil {
		password = found[1]
	}
	if configtext.CheckSecret("password", password) == nil {
		call.AddSecret(password)
	}
	return password, nil
}

// readKeys never returns nil, which would leave the keys unmanaged.
func readKeys(v any) ([]string, error) {
	items, ok := value.Items(v)
	if !ok {
		return nil, fmt.Errorf("sshkeys must be a list, not %s", value.TypeName(v))
	}
	keys := make([]string, len(items))
	for i, item := range items {
		key, ok := item.(string)
		if key = strings.TrimSpace(key); !ok || strings.ContainsAny(key, "\r\n") {
			return nil, fmt.Errorf("SSH key %d must be one line of text", i+1)
		}
		keys[i] = strings.Join(strings.Fields(key), " ")
	}
	return keys, nil
}
