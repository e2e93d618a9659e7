package filters

import (
	"cmp"
	"fmt"
	"html"
	"net/url"
	"strings"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

// escape returns v as it prints, made safe for HTML.
func escape(v any) (string, error) { return expand(v, html.EscapeString) }

// expand applies a change of single bytes to v as it prints. It takes a block at a time, so that it stops at the limit.
func expand(v any, change func(string) string) (string, error) {
	const blockSize = 1 << 16
	var out python.Builder
	text, err := python.Str(v)
	out.Fail(err)
	for text != "" && out.Err() == nil {
		n := min(len(text), blockSize)
		out.Write(change(text[:n]))
		text = text[n:]
	}
	return out.Text()
}

// stripTags leaves a tag or comment that is never closed, and all that follows it.
func stripTags(text string) string {
	var kept strings.Builder
	for {
		before, tag, found := strings.Cut(text, "<")
		closer := ">"
		if comment, ok := strings.CutPrefix(tag, "!--"); ok {
			tag, closer = comment, "-->"
		}
		_, after, closed := strings.Cut(tag, closer)
		if !found || !closed {
			break
		}
		kept.WriteString(before)
		text = after
	}
	words := strings.TrimFunc(kept.String()+text, python.IsSpace)
	return unescape(python.MapRuns(words, python.IsSpace, func(string) string { return " " }))
}

// unescape resolves character references, and drops those to control characters.
func unescape(text string) string {
	var out strings.Builder
	for text != "" {
		end := len(text)
		if i := strings.IndexByte(text[1:], '&'); i >= 0 {
			end = i + 1
		}
		piece := html.UnescapeString(text[:end])
		if c := piece[0]; text[0] == '&' && (c < ' ' || c == 0x7f) && !strings.ContainsRune("\t\n\f\r", rune(c)) {
			piece = piece[1:]
		}
		out.WriteString(piece)
		text = text[end:]
	}
	return out.String()
}

func xmlAttributes(v any, args value.Args) (any, error) {
	a := python.Read(args)
	space := ""
	if a.BoolOr("autospace", true) {
		space = " "
	}
	d, err := python.As[*value.Dict](v, "a mapping")
	if err = cmp.Or(a.Done(), err); err != nil {
		return nil, err
	}
	var out python.Builder
	for key, content := range d.All() {
		if content == nil || isUndefined(content) || out.Err() != nil {
			continue
		}
		name, ok := key.(string)
		if !ok || strings.ContainsAny(name, " \t\n\v\f\r/>=") {
			return nil, fmt.Errorf("%.50s cannot be the name of an attribute", value.Repr(key))
		}
		text, err := escape(content)
		out.Fail(err)
		out.Write(space, html.EscapeString(name), `="`, text, `"`)
		space = " "
	}
	return out.Text()
}

// urlEncode makes a query of a mapping or of pairs, and a path of anything else.
func urlEncode(v any) (string, error) {
	if d, ok := v.(*value.Dict); ok {
		v = python.Pairs(d)
	}
	if iterable, _ := isIterable(v); !iterable || python.Is[string](v) {
		return quote(v, quotePath)
	}
	pairs, err := python.Iterate(v)
	if err != nil {
		return "", err
	}
	return joinAs(queryField, pairs, "&")
}

func queryField(pair any) (string, error) {
	key, v, err := python.Unpair(pair)
	name, nameErr := quote(key, url.QueryEscape)
	content, contentErr := quote(v, url.QueryEscape)
	return name + "=" + content, cmp.Or(err, nameErr, contentErr)
}

func quote(v any, change func(string) string) (string, error) {
	if data, ok := v.(value.Bytes); ok {
		v = string(data)
	}
	return expand(v, change)
}

// quotePath is not [url.PathEscape], which escapes slashes and leaves "$&+:=@".
func quotePath(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(url.QueryEscape(text), "+", "%20"), "%2F", "/")
}
