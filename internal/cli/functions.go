package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"goproxy/internal/cli/arghelp"
	"goproxy/internal/cli/output"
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
			builtin, err := proxy.NewTable(a.Modules...)
			if err != nil {
				return err
			}
			entries, help := table.Entries(), argumentHelp{arghelp.Load(), builtin}
			layout := listEntries
			if len(args) > 0 {
				if entries, err = entriesNamed(entries, args[0]); err != nil {
					return err
				}
				layout = help.describe
			}
			if a.format != formatText {
				return a.printData(help.data(entries))
			}
			_, err = io.WriteString(a.Stdout, output.Printable(layout(entries)))
			return err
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

// argumentHelp explains the arguments of built-in functions. A user's function has its docstring for that.
type argumentHelp struct {
	texts   arghelp.Texts
	builtin *proxy.Table
}

func (h argumentHelp) describe(entries []proxy.Entry) string {
	var text strings.Builder
	for _, entry := range entries {
		doc := strings.ReplaceAll(entry.Doc, "\n", "\n    ")
		fmt.Fprintf(&text, "\n%s(%s)\n    A %s that %s.\n    %s\n", entry.Name, entry.Params, entry.Kind, entry.Effect, doc)
		for _, param := range h.explained(entry) {
			heading := param.String()
			if param.IsRequired() {
				heading += " (required)"
			}
			lines := textwrap.Wrapper{Width: helpWidth - 8}.Lines(h.texts.Of(entry, param.Name()))
			fmt.Fprintf(&text, "\n    %s\n        %s\n", heading, strings.Join(slices.Collect(lines), "\n        "))
		}
	}
	return strings.TrimPrefix(text.String(), "\n")
}

func (h argumentHelp) explained(entry proxy.Entry) value.Params {
	if !h.builtin.Has(entry.Kind, entry.Name) {
		return nil
	}
	return entry.Params
}

func (h argumentHelp) data(entries []proxy.Entry) *value.List {
	list := value.NewList()
	for _, entry := range entries {
		params, arguments := value.NewList(), &value.Dict{}
		for _, param := range entry.Params {
			params.Append(param.String())
		}
		for _, param := range h.explained(entry) {
			arguments.Set(param.Name(), h.texts.Of(entry, param.Name()))
		}
		list.Append(value.NewDict(
			"name", entry.Name, "kind", string(entry.Kind), "writes", entry.Effect != proxy.Reads,
			"params", params, "doc", entry.Doc, "arguments", arguments,
		))
	}
	return list
}
