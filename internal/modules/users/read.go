package users

import (
	"errors"
	"fmt"
	"strings"

	"goproxy/drivers"
	"goproxy/internal/lazy"
	"goproxy/proxy"
	"goproxy/value"
)

const maxLevel = 15

// hashPattern allows a hash its type in front, which is how one gets through NAPALM's templates.
var hashPattern = lazy.Regexp(`^(?:(?:5|sha512|yescrypt) +)?(\$[1567y]\$\S+|\*)$`)

// readUsers reads a dictionary of names and their details. It has the passwords masked.
func readUsers(job *proxy.Job, byName *value.Dict) ([]drivers.User, error) {
	var (
		users  []drivers.User
		faults []error
	)
	for key, details := range byName.All() {
		user, err := readUser(job, key, details)
		if err != nil {
			faults = append(faults, fmt.Errorf("the user %s: %w", value.Repr(key), err))
		}
		users = append(users, user)
	}
	return users, errors.Join(faults...)
}

func readUser(job *proxy.Job, key, details any) (user drivers.User, err error) {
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
		if v == nil {
			continue
		}
		switch field {
		case "level":
			user.Level, err = readLevel(v)
		case "password":
			user.Password, err = readPassword(job, v)
		case "sshkeys":
			user.SSHKeys, err = readKeys(v)
		default:
			job.Note(fmt.Sprintf("as in Salt, a user's %s is not managed: only level, password and sshkeys are", value.Repr(field)))
			continue
		}
		faults = append(faults, err)
	}
	return user, errors.Join(faults...)
}

func readLevel(v any) (*int, error) {
	level, ok := v.(int)
	if !ok || level < 0 || level > maxLevel {
		return nil, fmt.Errorf("level must be a whole number from 0 to %d, not %s", maxLevel, value.Repr(v))
	}
	return &level, nil
}

func readPassword(job *proxy.Job, v any) (string, error) {
	password, ok := v.(string)
	if !ok {
		return "", fmt.Errorf("password must be text, not %s; quote it", value.TypeName(v))
	}
	if found := hashPattern().FindStringSubmatch(strings.TrimSpace(password)); found != nil {
		password = found[1]
	}
	job.Conceal(password)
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
