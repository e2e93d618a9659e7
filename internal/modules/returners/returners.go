// Package returners holds the built-in returners: the job store, JSON lines and a
// webhook. They only keep records, and so hear of dry runs too. Their options come
// from the configuration alone, and no error of theirs repeats a credential.
package returners

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/data"
	"goproxy/internal/suggest"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the built-in returners.
func Module() proxy.Module {
	return proxy.Module{Name: "returners", Returners: []proxy.Returner{
		jobStore("job_store"), jobStore("local_cache"), jobStore("sqlite3"),
		{Name: "rawfile_json", Doc: "Append each result to a file, as a line of JSON.", Effect: proxy.Reads, Configure: configureFile},
		{Name: "webhook", Doc: "POST each result to a URL, as JSON.", Effect: proxy.Reads, Configure: configureWebhook},
	}}
}

// jobStore names the job history, which has every result before any returner is told.
func jobStore(name string) proxy.Returner {
	return proxy.Returner{
		Name: name, Doc: "Keep each result in the job history, which is always done.", Effect: proxy.Reads,
		Others: []string{"save_load", "get_load", "prep_jid"}, IsHistory: true,
		Run: func(context.Context, proxy.Result) error { return nil },
	}
}

type deliver = func(context.Context, proxy.Result) error

func encode(result proxy.Result) ([]byte, error) {
	text, err := value.FormatJSON(result.SaltReturn(), value.JSONStyle{ASCII: true})
	return []byte(text), err
}

// optionsOf reads a returner's options, which are texts. As in Salt, each is
// either a key NAME.OPTION, or else in a mapping NAME, which wins.
func optionsOf(cfg *config.Config, name string, known ...string) (map[string]string, error) {
	given := &value.Dict{}
	for key, v := range cfg.Opts.All() {
		if option, ok := strings.CutPrefix(value.Str(key), name+"."); ok {
			given.Set(option, v)
		}
	}
	nested, ok := cfg.Opts.Get(name).(*value.Dict)
	if !ok && cfg.Opts.Get(name) != nil {
		return nil, fmt.Errorf("%s must be a mapping of options, not %s", name, data.Describe(cfg.Opts.Get(name)))
	}
	given.Update(nested)
	options := map[string]string{}
	for key, v := range given.All() {
		option := value.Str(key)
		if !slices.Contains(known, option) {
			return nil, fmt.Errorf("there is no option %s.%s%s", name, option, suggest.Question(option, known))
		}
		// An empty token is more likely a failed look-up than a wish to send none.
		text, _ := v.(string)
		if options[option] = strings.TrimSpace(text); options[option] == "" {
			return nil, fmt.Errorf("%s.%s must be text that is not empty, in quotes if it looks like a number", name, option)
		}
	}
	return options, nil
}
