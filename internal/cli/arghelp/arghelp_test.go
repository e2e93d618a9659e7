package arghelp_test

import (
	"strings"
	"testing"

	"goproxy/internal/cli/arghelp"
	"goproxy/internal/program"
	"goproxy/proxy"
)

func builtin(t *testing.T) []proxy.Entry {
	t.Helper()
	table, err := proxy.NewTable(program.New("test").Modules...)
	if err != nil {
		t.Fatal(err)
	}
	return table.Entries()
}

func TestEveryArgumentIsExplained(t *testing.T) {
	t.Parallel()
	texts := arghelp.Load(program.New("test").Modules)
	for _, entry := range builtin(t) {
		for _, param := range entry.Params {
			if text := texts.Of(entry, param.Name()); !strings.HasSuffix(text, ".") {
				t.Errorf("arguments.txt needs a sentence for %s of the %s %s; it has %q", param.Name(), entry.Kind, entry.Name, text)
			}
		}
	}
}

func TestEveryTextExplainsAnArgument(t *testing.T) {
	t.Parallel()
	for _, name := range arghelp.Load(program.New("test").Modules).Unused(builtin(t)) {
		t.Errorf("arguments.txt has %q, which no function or state uses", name)
	}
}

func TestOneNameHasSeveralMeanings(t *testing.T) {
	t.Parallel()
	texts := arghelp.Load(program.New("test").Modules)
	for _, c := range []struct {
		kind                 proxy.Kind
		name, argument, want string
	}{
		{proxy.FunctionKind, "net.load_config", "replace", "whole config"},
		{proxy.FunctionKind, "gnmi.set", "replace", "paths"},
		{proxy.FunctionKind, "gnmi.set", "allow_lockout", "cut goproxy off"},
		{proxy.StateKind, "file.managed", "replace", "keeps its content"},
		{proxy.FunctionKind, "event.send", "kwargs", "added to the event's data"},
		{proxy.StateKind, "event.send", "kwargs", "go to the function"},
	} {
		if got := texts.Of(proxy.Entry{Kind: c.kind, Name: c.name}, c.argument); !strings.Contains(got, c.want) {
			t.Errorf("%s of the %s %s: got %q, want %q in it", c.argument, c.kind, c.name, got, c.want)
		}
	}
}

func TestAUsersFunctionBorrowsNoText(t *testing.T) {
	t.Parallel()
	if got := arghelp.Load(program.New("test").Modules).Of(proxy.Entry{Kind: proxy.FunctionKind, Name: "net.mine"}, "replace"); got != "" {
		t.Errorf("got %q", got)
	}
}
