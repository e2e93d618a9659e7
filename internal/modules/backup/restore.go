package backup

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/internal/backup"
	"goproxy/internal/backup/query"
	"goproxy/internal/modules/rollout"
	"goproxy/netconfig"
	"goproxy/proxy"
	"goproxy/value"
)

// RestoreFunction brings back a version.
const RestoreFunction = "backup.restore"

func restoreFunction() proxy.Function {
	params := slices.Concat(value.Params{value.Required("version"), value.Optional("test", false), value.Optional("allow_lockout", false)}, rollout.VerifyParams())
	return proxy.Previews.Function("restore", "Replace the config with a stored version, and save it.", restore, params...).With(proxy.RollsOut | proxy.Settles)
}

func restore(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	allowLockout, isBool := args.Get("allow_lockout").(bool)
	if !isBool {
		return nil, errors.New("allow_lockout must be True or False")
	}
	version, config, err := find(ctx, call, args.Text("version"))
	if err != nil {
		return nil, err
	}
	result, err := rollout.Load(ctx, call, args, netconfig.Change{Text: config.Text, Replace: true, AllowLockout: allowLockout})
	if result == nil {
		return nil, err
	}
	if result.Set("version", version.Number); err != nil || call.DryRun() {
		return result, err
	}
	if err := checkRestored(ctx, call, version, config); err != nil {
		result.Update(value.NewDict("result", false, "comment", err.Error()))
		return result, proxy.ErrFailed
	}
	return result, nil
}

// find returns a version that fits the device, and has the call mask its secrets.
func find(ctx context.Context, call *proxy.Call, name string) (version backup.Version, config backup.Config, _ error) {
	ref, err := query.ParseRef(name)
	if err != nil {
		return version, config, err
	} else if name == "" { // an unset variable must not undo what has changed since the newest
		return version, config, errors.New("name the version to restore")
	}
	history, i, err := ref.Open(call.Backups())
	if err != nil {
		return version, config, err
	}
	version = history.Versions[i]
	driver, _, err := call.Login(ctx)
	if err != nil {
		return version, config, err
	}
	if platformOf(version.Driver) != platformOf(driver.Name) {
		return version, config, fmt.Errorf("refused, since version %d is a config of %s, and the device's driver is %s", version.Number, version.Driver, driver.Name)
	}
	if config, err = history.Config(version.Number); err != nil {
		return version, config, err
	}
	if syntax, ok := driver.Syntax.(drivers.Withholder); ok && syntax.Withheld(config.Text) != "" {
		return version, config, fmt.Errorf("refused, since version %d has %s in place of a part that its login could not see, which a restore would destroy",
			version.Number, syntax.Withheld(config.Text))
	}
	addSecrets(call, config)
	if newest, err := history.Config(history.Versions[len(history.Versions)-1].Number); err == nil { // the diff removes its lines
		addSecrets(call, newest)
	}
	return version, config, nil
}

// platformOf takes nxos_ssh for nxos, since they only differ in their transport.
func platformOf(driver string) string { return strings.TrimSuffix(driver, "_ssh") }

// addSecrets has the call mask what a version masks. Pillar may no longer have those secrets.
func addSecrets(call *proxy.Call, config backup.Config) {
	call.AddSecretsIn(config.Text)
	masked := strings.Split(config.Masked, "\n")
	for i, line := range strings.Split(config.Text, "\n") {
		if i >= len(masked) || line == masked[i] || call.Mask(line) == masked[i] {
			continue
		}
		start, end, shown := 0, len(line), masked[i]
		for start < min(end, len(shown)) && line[start] == shown[start] {
			start++
		}
		for rest := len(shown); min(end, rest) > start && line[end-1] == shown[rest-1]; rest-- {
			end--
		}
		call.AddSecret(line[start:end])
	}
}

// checkRestored reads the config back. A device may drop or reword a line without an error.
func checkRestored(ctx context.Context, call *proxy.Call, version backup.Version, want backup.Config) error {
	got, err := readBack(ctx, call)
	if err != nil {
		return fmt.Errorf("version %d was loaded, but the config could not be read back: %w", version.Number, err)
	}
	call.AddSecretsIn(got)
	ignore := call.Config().Backup.Ignore
	diff := query.Compare(compared(want, ignore), compared(backup.NewConfig(got, call.Mask), ignore))
	if diff == "" {
		return nil
	}
	return fmt.Errorf("version %d was loaded, but the device's config still differs from it:\n%s", version.Number, strings.TrimSuffix(diff, "\n"))
}

func readBack(ctx context.Context, call *proxy.Call) (string, error) {
	device, err := call.Handle(ctx)
	if err != nil {
		return "", err
	}
	printed, err := device.Config(ctx, drivers.Running)
	if err != nil {
		return "", err
	}
	return device.Stable(printed)
}

// compared drops a config's ignored lines, and the comments at its top, in which the device tells of its model and release.
func compared(config backup.Config, ignore []*regexp.Regexp) backup.Config {
	var text, masked strings.Builder
	rest := config.Masked
	for line := range strings.SplitSeq(config.Text, "\n") {
		var shown string
		shown, rest, _ = strings.Cut(rest, "\n")
		isHeader := text.Len() == 0 && (line == "" || line[0] == '!' || line[0] == '#')
		if !isHeader && !slices.ContainsFunc(ignore, func(pattern *regexp.Regexp) bool { return pattern.MatchString(line) }) {
			text.WriteString(line + "\n")
			masked.WriteString(shown + "\n")
		}
	}
	return backup.Config{Text: text.String(), Masked: masked.String()}
}
