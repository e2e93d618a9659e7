package filters

import (
	"cmp"
	"context"
	"errors"

	"goproxy/internal/textwrap"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

func wordWrap(_ context.Context, env Env, v any, args value.Args) (any, error) {
	a := python.Read(args)
	w := textwrap.Wrapper{Width: a.IntOr("width", 79), SplitWords: a.BoolOr("break_long_words", true)}
	newline := a.TextOr("wrapstring", cmp.Or(env.Newline, "\n"))
	w.AtHyphens = a.BoolOr("break_on_hyphens", true)
	text, err := python.AsText(v)
	if err = cmp.Or(a.Done(), err); err != nil {
		return nil, err
	}
	if w.Width <= 0 && text != "" {
		return nil, errors.New("the width must be above zero")
	}
	var out python.Builder
	between := ""
	for paragraph := range python.Lines(text, false) {
		if err := value.CheckItems(len(paragraph)); err != nil {
			return nil, err
		}
		out.Write(between)
		between = ""
		for line := range w.Lines(paragraph) {
			out.Write(between, line)
			between = newline
		}
		between = newline
	}
	return out.Text()
}
