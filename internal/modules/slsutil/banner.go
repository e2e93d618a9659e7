package slsutil

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"goproxy/proxy"
	"goproxy/templates"
	"goproxy/value"
)

// Limits on a banner, in characters.
const (
	maxBannerWidth = 1000
	maxBannerText  = 10_000
)

// A device's config holds these words, so they must be Salt's own.
const (
	defaultTitle = "THIS FILE IS MANAGED BY SALT - DO NOT EDIT"
	defaultText  = "The contents of this file are managed by Salt. " +
		"Any changes to this file may be overwritten automatically and without warning."
)

func banner(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	width, err := args.Int("width")
	if err != nil {
		return nil, err
	}
	mark, title, text := args.Text("commentchar"), textOr(args, "title", defaultTitle), textOr(args, "text", defaultText)
	left, right := strings.TrimRightFunc(mark, unicode.IsSpace), strings.TrimSpace(mark)
	inner := width - length(left) - length(right) - len("  ")
	switch {
	case width > maxBannerWidth:
		return nil, &value.LimitError{Limit: "width of a banner", Max: maxBannerWidth}
	case length(mark+title+text) > maxBannerText:
		return nil, &value.LimitError{Limit: "length of a banner's text", Max: maxBannerText}
	case inner <= 0:
		return nil, fmt.Errorf("a width of %d leaves no room for text", width)
	}
	titleLines, titleErr := wrap(ctx, call, title, inner)
	textLines, textErr := wrap(ctx, call, text, inner)
	if err := cmp.Or(titleErr, textErr); err != nil {
		return nil, err
	}
	border := mark + strings.Repeat(fmt.Sprintf("%.1s", args.Text("borderchar")), inner+len("  ")) + right
	spacer := mark + spaces(width-2*length(mark)) + mark
	row := func(indent int, line string) string {
		return left + " " + spaces(indent) + line + spaces(inner-indent-length(line)) + " " + right
	}

	lines := append(optionalLine(args, "blockstart"), border, spacer)
	for _, line := range titleLines {
		// Python's center gives an odd space to the left only in an odd width.
		lines = append(lines, row((inner-length(line)+inner%2)/2, line))
	}
	lines = append(lines, spacer)
	for _, line := range textLines {
		lines = append(lines, row(0, line))
	}
	lines = append(append(lines, border), optionalLine(args, "blockend")...)
	if args.Bool("newline") {
		lines = append(lines, "")
	}
	return strings.Join(lines, "\n"), nil
}

// wrap fills one paragraph by Python's rules, which Jinja's wordwrap shares.
func wrap(ctx context.Context, call *proxy.Call, text string, width int) ([]string, error) {
	const source = `{{ text.expandtabs().replace('\n', ' ').replace('\r', ' ') | wordwrap(width) }}`
	output, err := call.Renderer().Templates.Render(ctx, templates.Request{
		Source: templates.Source{Path: "<banner>", Text: source}, Vars: value.NewDict("text", text, "width", width),
	})
	return strings.FieldsFunc(output.Text, func(r rune) bool { return r == '\n' }), err
}

func textOr(args value.Bound, name, fallback string) string {
	if args.Get(name) == nil {
		return fallback
	}
	return args.Text(name)
}

func optionalLine(args value.Bound, name string) []string {
	if args.Get(name) == nil {
		return nil
	}
	return []string{args.Text(name)}
}

func length(text string) int { return utf8.RuneCountInString(text) }

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }
