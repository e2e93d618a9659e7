package net

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"goproxy/internal/pyregexp"
	"goproxy/internal/textedit"
	"goproxy/proxy"
	"goproxy/value"
)

func patternEditor(ctx context.Context, call *proxy.Call, args value.Bound) (editor, error) {
	pattern, patternErr := readText(args, "pattern")
	with, withErr := readConfig(ctx, call, args, "repl")
	count, countErr := args.Int("count")
	flags, flagsErr := readFlags(args.Get("flags"))
	fallback, fallbackErr := readFallback(args, "Only one of append and prepend_if_not_found is permitted")
	if err := cmp.Or(patternErr, withErr, countErr, flagsErr, fallbackErr); err != nil {
		return nil, err
	}
	r := textedit.Replacement{Pattern: pattern, Flags: flags, With: with, Literal: args.Bool("backslash_literal"), Count: count, Fallback: fallback}
	if args.Get("not_found_content") != nil {
		var err error
		if r.Line, err = readConfig(ctx, call, args, "not_found_content"); err != nil {
			return nil, err
		}
		if r.Line == "" && fallback != textedit.Nowhere {
			return nil, errors.New("not_found_content must not be empty; leave it out to add repl")
		}
	}
	switch {
	case !args.Bool("search_only"):
		return r.Apply, nil
	case fallback != textedit.Nowhere:
		return nil, errors.New("search_only cannot be used with append/prepend_if_not_found")
	}
	return func(config string) (string, error) {
		found, err := r.Matches(config)
		if found { // Salt's result has no place for the answer
			call.Note("the pattern was found")
		} else if err == nil {
			call.Note("the pattern was not found")
		}
		return config, err
	}, nil
}

// readConfig reads an argument whose text goes into the config.
func readConfig(ctx context.Context, call *proxy.Call, args value.Bound, name string) (string, error) {
	text, err := readText(args, name)
	if err == nil {
		_, err = givenText(ctx, call, name, text)
	}
	return text, err
}

func blockEditor(ctx context.Context, call *proxy.Call, args value.Bound) (editor, error) {
	start, startErr := readText(args, "marker_start")
	end, endErr := readText(args, "marker_end")
	content, contentErr := readConfig(ctx, call, args, "content")
	fallback, fallbackErr := readFallback(args,
		"Only one of append_if_not_found, prepend_if_not_found, insert_before_match, and insert_after_match is permitted")
	if err := cmp.Or(startErr, endErr, contentErr, fallbackErr); err != nil {
		return nil, err
	}
	if args.Bool("append_newline") || args.Get("append_newline") == nil && !strings.HasSuffix(content, "\n") {
		content += "\n"
	}
	return textedit.Block{Start: start, End: end, Content: content, Fallback: fallback}.Apply, nil
}

func patchEditor(ctx context.Context, call *proxy.Call, args value.Bound) (editor, error) {
	reverse, err := readPatchOptions(args.Text("options"))
	if err != nil {
		return nil, err
	}
	from := source{url: args.Text("patchfile"), hash: args.Text("source_hash")}
	file, err := from.open(ctx, call, args.Text("saltenv"))
	if errors.Is(err, fs.ErrNotExist) && !isRemote(from.url) {
		err = fmt.Errorf(`The file "%s" does not exist.`, from.url) //nolint:revive,staticcheck // Salt's words
	}
	if err != nil {
		return nil, failure{err}
	}
	patch, err := textedit.ParsePatch(file.Text)
	if err != nil {
		return nil, failure{fmt.Errorf("%s: %w", file.Path, err)}
	}
	if reverse {
		patch = patch.Reversed()
	}
	return func(config string) (string, error) {
		edited, err := patch.Apply(config)
		if err != nil {
			return "", failure{fmt.Errorf("%s: %w; nothing was changed", file.Path, err)}
		}
		return edited, nil
	}, nil
}

// readPatchOptions takes -R, and those options of patch(1) that make no difference here.
func readPatchOptions(options string) (reverse bool, err error) {
	idle := strings.Fields("-N --forward -u --unified -s --silent --quiet --verbose -F0 --fuzz=0 --no-backup-if-mismatch")
	for option := range strings.FieldsSeq(options) {
		switch name := strings.TrimRight(option, "0123456789"); {
		case option == "-R" || option == "--reverse":
			reverse = true
		case name != "-p" && name != "--strip=" && !slices.Contains(idle, option):
			return false, fmt.Errorf("the patch option '%s' is not supported; -R is, and for a dry run give test=True", option)
		}
	}
	return reverse, nil
}

// readText reads an argument that goes into the config, where Salt would write "None" or "{'a': 1}".
func readText(args value.Bound, name string) (string, error) {
	switch v := args.Get(name).(type) {
	case string, int:
		return value.Str(v), nil
	default:
		return "", fmt.Errorf("%s must be text, not %s; quote it", name, value.TypeName(v))
	}
}

func readFallback(args value.Bound, conflict string) (textedit.Fallback, error) {
	atEnd, endErr := readSwitch("append_if_not_found", args.Get("append_if_not_found"))
	atStart, startErr := readSwitch("prepend_if_not_found", args.Get("prepend_if_not_found"))
	switch err := cmp.Or(endErr, startErr); {
	case err != nil:
		return textedit.Nowhere, err
	case atEnd && atStart:
		return textedit.Nowhere, errors.New(conflict)
	case atEnd:
		return textedit.Append, nil
	case atStart:
		return textedit.Prepend, nil
	}
	return textedit.Nowhere, nil
}

// readFlags reads the flags of Python's re module: their sum, a name, or a list of names.
func readFlags(argument any) (flags pyregexp.Flags, err error) {
	const known = pyregexp.IgnoreCase | pyregexp.Multiline | pyregexp.DotAll | pyregexp.Verbose | pyregexp.ASCII
	if sum, ok := argument.(int); ok && pyregexp.Flags(sum)&^known == 0 {
		return pyregexp.Flags(sum), nil
	}
	for _, name := range value.OneOrMany(argument) {
		switch strings.ToUpper(value.Str(name)) {
		case "I", "IGNORECASE":
			flags |= pyregexp.IgnoreCase
		case "M", "MULTILINE":
			flags |= pyregexp.Multiline
		case "S", "DOTALL":
			flags |= pyregexp.DotAll
		case "X", "VERBOSE":
			flags |= pyregexp.Verbose
		case "A", "ASCII":
			flags |= pyregexp.ASCII
		default:
			return 0, fmt.Errorf("Invalid re flag given: %s", value.Str(name)) //nolint:staticcheck // Salt's words
		}
	}
	return flags, nil
}
