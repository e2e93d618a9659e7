package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"goproxy/internal/cli/arghelp"
	"goproxy/internal/suggest"
	"goproxy/internal/textwrap"
	"goproxy/proxy"
	"goproxy/value"
)

func (a *app) functionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "functions [NAME | MODULE]",
		Short:             "List the functions, states and returners, or explain one and its arguments",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeFunctions,
		RunE: func(command *cobra.Command, args []string) error {
			table, err := a.table(command.Context())
			if err != nil {
				return err
			}
			entries, texts := table.Entries(), arghelp.Load(a.Modules)
			if len(args) == 0 {
				return a.print(listEntries(entries), entriesAsData(entries, texts))
			}
			if entries, err = entriesNamed(entries, args[0]); err != nil {
				return err
			}
			return a.print(describeEntries(entries, texts), entriesAsData(entries, texts))
		},
	}
}

// entriesNamed returns the entries of one name, or of one module.
func entriesNamed(all []proxy.Entry, name string) ([]proxy.Entry, error) {
	var (
		found   []proxy.Entry
		modules []string
	)
	for _, entry := range all {
		module, _, _ := strings.Cut(entry.Name, ".")
		if name == entry.Name || name == module {
			found = append(found, entry)
		}
		modules = append(modules, module)
	}
	if len(found) == 0 {
		known := append(proxy.Suggestible(name, all), slices.Compact(modules)...)
		return nil, fmt.Errorf("there is no function, state or module '%s'%s", name, suggest.Question(name, known))
	}
	return found, nil
}

func listEntries(entries []proxy.Entry) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	var kind proxy.Kind
	for _, entry := range entries {
		if entry.Kind != kind {
			kind = entry.Kind
			fmt.Fprintf(columns, "\n%sS\n", strings.ToUpper(string(kind)))
		}
		effect, _, _ := strings.Cut(entry.Effect.String(), ",")
		fmt.Fprintf(columns, "  %s\t%s\t%s\n", entry.Name, effect, firstSentence(entry.Doc))
	}
	_ = columns.Flush() // into memory
	return strings.TrimPrefix(text.String(), "\n")
}

func firstSentence(doc string) string {
	line, _, _ := strings.Cut(doc, "\n")
	if sentence, _, more := strings.Cut(line, ". "); more {
		return sentence + "."
	}
	return line
}

func describeEntries(entries []proxy.Entry, texts arghelp.Texts) string {
	var text strings.Builder
	for _, entry := range entries {
		doc := strings.ReplaceAll(entry.Doc, "\n", "\n    ")
		fmt.Fprintf(&text, "\n%s(%s)\n    A %s that %s.\n    %s\n", entry.Name, entry.Params, entry.Kind, entry.Effect, doc)
		for _, param := range entry.Params {
			heading, lines := param.String(), slices.Collect(textwrap.Wrapper{Width: helpWidth - 8}.Lines(texts.Of(entry, param.Name())))
			if param.IsRequired() {
				heading += " (required)"
			}
			if lines != nil {
				fmt.Fprintf(&text, "\n    %s\n        %s\n", heading, strings.Join(lines, "\n        "))
			}
		}
	}
	return strings.TrimPrefix(text.String(), "\n")
}

func entriesAsData(entries []proxy.Entry, texts arghelp.Texts) *value.List {
	list := value.NewList()
	for _, entry := range entries {
		params, arguments := value.NewList(), &value.Dict{}
		for _, param := range entry.Params {
			params.Append(param.String())
			arguments.Set(param.Name(), value.TextOrNone(texts.Of(entry, param.Name())))
		}
		list.Append(value.NewDict(
			"name", entry.Name, "kind", string(entry.Kind), "writes", entry.Effect != proxy.Reads,
			"params", params, "doc", entry.Doc, "arguments", arguments,
		))
	}
	return list
}
