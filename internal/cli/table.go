package cli

import (
	"cmp"
	"io"
	"strings"
	"text/tabwriter"

	"goproxy/internal/cli/output"
)

// printRows prints rows in columns, with a dash for an empty cell.
func (a *app) printRows(rows [][]string) error {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	oneCell := strings.NewReplacer("\n", `\n`, "\t", `\t`)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(oneCell.Replace(output.Printable(cell)), "-")
		}
		_, _ = io.WriteString(columns, strings.Join(cells, "\t")+"\n") // a builder cannot fail
	}
	_ = columns.Flush()
	return a.printText(text.String())
}

// printText prints text for people, with its control characters escaped.
func (a *app) printText(text string) error {
	_, err := io.WriteString(a.Stdout, output.Printable(text))
	return err
}

// print prints a command's answer as text for people, or else as data.
func (a *app) print(text string, data any) error {
	if a.format == formatText {
		return a.printText(text)
	}
	return a.printData(data)
}
