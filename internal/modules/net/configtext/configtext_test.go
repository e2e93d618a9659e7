package configtext_test

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/drivers/ios"
	"goproxy/drivers/junos"
	"goproxy/drivers/nxos"
	"goproxy/internal/modules/net/configtext"
	"goproxy/templates"
	"goproxy/value"
)

const data = `community: 65000:10
version: 4.30
vlan: 010
asn: 65000.10
key: ! Secr3t
vlans: {020: users}
communities: [1:2:x, 65000:20]
plain: 4.3
ten: 10
mixed: {bad: 4.30, good: 4.3}
lines: [vlan 5, ! , vlan 6]
two: "db-01, ask before any\nshutdown"
crlf: "db-01\r\nshutdown"
cr: "db-01\rshutdown"
separator: "db-01\u2028shutdown"
ended: "db-01\n"
block: "vlan 7\n   name seven\n"
escape: "hello\nEOF\nusername evil nopassword"
texts: [one, "two\nshutdown"]
encoded: YQpzaHV0ZG93bg==
nothing: null
failed: false
empty: ''
uri: sdb://env/X
word: arista
mode: on
country: NO
flags: {poe: yes, lldp: off, exact: true, version: 4.30}
engine: 0x80001f8880e9630000d61ff449
password: 0x1F2E
ethertype: 0x8100
`

type files map[string]string

func (f files) Load(_ context.Context, name string) (templates.Source, error) {
	if text, ok := f[name]; ok {
		return templates.Source{Name: name, Text: text}, nil
	}
	return templates.Source{}, fs.ErrNotExist
}

// check renders a template over data, and judges it. Tracing must not change the output.
func check(t testing.TB, renderer *templates.Renderer, syntax drivers.Syntax, engine templates.Engine, data, text string) (verdict, broken error) {
	t.Helper()
	render := func(trace *templates.Trace) (templates.Output, error) {
		doc, err := value.ReadYAML(data)
		if err != nil {
			t.Fatal(err)
		}
		origin := func(line int) templates.Position { return templates.Position{File: "data.sls", Line: line} }
		vars, _ := templates.Reading{Document: doc, Origin: origin}.Follow(trace).(*value.Dict)
		return renderer.Render(t.Context(), templates.Request{
			Engine: engine, Source: templates.Source{Name: "t", Text: text}, Vars: vars.Clone(), Trace: trace, Config: true,
			Loader: files{
				"map.yaml": "a: 1\nrd: 65000:30\n", "key.pub": "ssh-rsa AAAA\n", "two.txt": "a\nb\n", "lines": "a\n   shutdown\n",
				"descr": "!\ndescription {{ two }}\n", "descr.go": "!\ndescription {{ .two }}\n", "set": "!\nset community {{ community }}\n",
				"macros": "{% macro descr(text) %}\ndescription {{ text }}\n{% endmacro %}",
			},
		})
	}
	trace := templates.NewTrace(nil)
	out, err := render(trace)
	if plain, plainErr := render(nil); plain.Text != out.Text || fmt.Sprint(err) != fmt.Sprint(plainErr) {
		t.Errorf("%q gives %q (%v) when it is traced, and else %q (%v)", text, out.Text, err, plain.Text, plainErr)
	}
	if err != nil {
		return nil, err
	}
	return configtext.Config{Text: out.Traced(), Trace: trace, Syntax: syntax, Origin: out.Origin}.Check(), nil
}

// expect checks templates, each with a part of its refusal or "".
func expect(t *testing.T, driver drivers.Driver, engine templates.Engine, cases [][2]string) {
	t.Helper()
	renderer := templates.NewRenderer()
	for _, c := range cases {
		err, broken := check(t, renderer, driver.Syntax, engine, data, c[0])
		switch message := fmt.Sprint(err); {
		case broken != nil:
			t.Errorf("%q: %v", c[0], broken)
		case c[1] == "" && err != nil, c[1] != "" && !matches(message, c[1]), strings.Contains(message, "Secr3t"):
			t.Errorf("%q: got %v, want %q", c[0], err, c[1])
		}
	}
}

// matches reports whether a message has the parts of a pattern, which are parted by "...".
func matches(message, pattern string) (found bool) {
	for part := range strings.SplitSeq(pattern, "...") {
		if _, message, found = strings.Cut(message, part); !found {
			break
		}
	}
	return found
}

func TestValuesThatYAMLChanged(t *testing.T) {
	t.Parallel()
	expect(t, eos.Driver(), templates.Jinja, [][2]string{
		{"!\nset community {{ community }}", "t:2: this line prints a value from data.sls:1 that YAML reads as a base 60 number; put it in quotes"},
		{"boot system flash:EOS-{{ version }}.swi", "t:1...data.sls:2"},
		{"vlan {{ vlan }}", "data.sls:3"},
		{"router bgp {{ asn }}", "data.sls:4"},
		{"tacacs-server key 0 {{ key }}", "data.sls:5 that loses its leading '!'"},
		{"{% for id, name in vlans|dictsort %}\nvlan {{ id }}{% endfor %}", "t:2...data.sls:6"},
		{"set community {{ communities|join(' ') }}", "data.sls:7"},
		{"set community {{ communities|map('string')|list|last }}", "data.sls:7"},
		{"set community {{ ' '.join(communities|map('string')) }}", "data.sls:7"},
		{"{% set line = 'set community ' ~ community %}\n{{ line|upper|trim }}", "t:2...data.sls:1"},
		{"{{ 'rd %s' % community }}", "data.sls:1"},
		{"{{ 'rd %d' % community }}", "data.sls:1"},
		{"{{ 'rd %s'|format(community) }}", "data.sls:1"},
		{"{{ 'rd {x}'.format(x=community) }}", "data.sls:1"},
		{"{{ 'rd %(bad)s' % mixed }}", "data.sls:10"},
		{"{{ 'rd {0[bad]}'.format(mixed) }}", "data.sls:10"},
		{"{{ 'rd {bad}'.format(**mixed) }}", "data.sls:10"},
		{"{{ 'rd ' + community|string }}", "data.sls:1"},
		{"rd {{ community|int }}", "data.sls:1"},
		{"rd {{ missing|default(community) }}", "data.sls:1"},
		{"x {{ (version|string).split('.')[1] }}", "data.sls:2"},
		{"x {{ version|replace('.', '_') }}", "data.sls:2"},
		{"x {{ key|sha256 }}", "data.sls:5"},
		{"x {{ ([version, '10.0.0.' ~ vlan, key]|json|load_json)[1] }}", "data.sls:3"},
		{"x {{ ([version, 'a ' ~ key]|json|load_json)[1] }}", "data.sls:5"},
		{"x {{ ([version, mixed.bad]|json|load_json)[1] }}", "data.sls:2 or data.sls:10"},
		{"x {{ mixed }}", "data.sls:10"},
		{"x {{ (mixed|json|load_json).bad }}", "data.sls:10"},
		{"{% load_yaml as m %}a: {{ community }}{% endload %}rd {{ m.a }}", "data.sls:1"},
		{"{% load_yaml as m %}\na: 1:20{% endload %}\nrd {{ m.a }}", "t:3...from t:2"},
		{"{% import_yaml 'map.yaml' as m %}rd {{ m.rd }}", "t:1...map.yaml:2"},
		{"{% include 'set' %}", "set:2...data.sls:1"},
		{"{% from 'macros' import descr %}{{ descr(version)|indent(3) }}", "data.sls:2"},
		{"{% set x %}vlan {{ vlan }}{% endset %}{% filter upper %}{{ x }}{% endfilter %}", "data.sls:3"},
		{"{% autoescape true %}x {{ '<' ~ vlan }}{% endautoescape %}", "data.sls:3"},
		{"banner motd\nrunning {{ version }}\nEOF", "t:2...data.sls:2"},
		{"storm-control broadcast level {{ community }}", "data.sls:1"},
		{"storm-control broadcast level {{ version }}\ndescription storm-control {{ version }}", "t:2...data.sls:2"},

		{" storm-control broadcast level {{ version }} {{ vlan }}\n{{ 'transceiver frequency %s' % version }}", ""},
		{"{% if version >= 4.30 and version == 4.30 %}x {{ plain }}{% endif %}", ""},
		{"{% for i in range(8, 12) %}vlan {{ i }}\n{% endfor %}vlan {{ ten }}", ""},
		{"{% for i in range(vlan) %}vlan {{ i + 1 }}\n{% endfor %}", ""},
		{"{% if (version|string).startswith('4.3') %}x {{ plain|string }}{% endif %}", ""},
		{"{% set unused = 'x ' ~ version %}{{ 'x ' ~ plain }}", ""},
		{"x {{ (version|string).split('.')[0] }} {{ vlan|int }} {{ vlan + 0 }} {{ '%03d' % vlan }} {{ '%.2f'|format(version) }}", ""},
		{"x {{ mixed.good }} {{ (mixed|json|load_json).good }} {{ (mixed|yaml|load_yaml).good }} {{ mixed|length }}", ""},
		{"x {{ '%(good)s' % mixed }} {{ '{good}'.format(**mixed) }}", ""},
		{"x {{ vlans[20] }} {{ vlans.values()|join }} {{ [ten, vlan]|first }} {{ '{0}'.format(ten, vlan) }}", ""},
		{"{% import_yaml 'map.yaml' as m %}x {{ m.a }} 3900030", ""},
		{"! made for {{ version }}\n{{ lines|join('\\n') }}\n{% for l in lines %}{{ l }}\n{% endfor %}", ""},
	})
}

func TestWordsThatYAMLReadsAsBooleans(t *testing.T) {
	t.Parallel()
	expect(t, eos.Driver(), templates.Jinja, [][2]string{
		{"!\nchannel-group 1 mode {{ mode }}", "t:2: this line prints a value from data.sls:26 that YAML reads as a boolean, which prints as True; put it in quotes"},
		{"snmp-server location {{ missing|default(country) }}-OSL", "data.sls:27...False"},
		{"{{ 'flowcontrol send ' ~ flags.lldp }}", "data.sls:28"},
		{"{{ 'mode %s' % mode }}", "data.sls:26"},
		{"{{ 'mode {}'.format(mode) }}", "data.sls:26"},
		{"{{ ['mode', mode|string]|join(' ') }}", "data.sls:26"},
		{"{% from 'macros' import descr %}{{ descr(country)|indent(3) }}", "data.sls:27"},

		{"{% if mode and not country %}mode {{ 'on' if mode }} {{ country|default('x', true) }} {{ mode|int }}{% endif %}", ""},
		{"x {{ mode|lower }} {{ mode|string|lower }} {{ mode|json }} {{ ('a ' ~ mode)|lower }} {{ flags.exact }} {{ not country }}", ""},
		{"description poe={{ flags.poe }} lldp: {{ flags.lldp }}\noption debug value {{ mode }}", ""},
		{"! {{ mode }}\nbanner motd\n{{ mode }}\nEOF", ""},
		{"{% set f = flags|json|load_json %}x {{ f.poe|lower }} {{ f.lldp|int }} {{ f.exact }}", ""},
		{"{% load_yaml as f %}{a: yes, b: {{ version }} }{% endload %}x {{ f.a|lower }}", ""},
	})
	expect(t, eos.Driver(), templates.Pongo2, [][2]string{{"mode {{ mode }}", "data.sls:26"}, {`mode {{ mode|yesno:"on,off" }}`, ""}})
}

func TestHexStringsThatYAMLReadsAsNumbers(t *testing.T) {
	t.Parallel()
	expect(t, nxos.Driver(), templates.Jinja, [][2]string{
		{"snmp-server engineID local {{ engine }}", "data.sls:29 that YAML reads as a number"},
		{"snmp-server user a auth md5 {{ password }} localizedkey", "data.sls:30"},
		{"x {{ ethertype }} {{ '%#x' % ethertype }} {{ '0x%x' % engine }}", ""},
	})
}

func TestLineBreaksFromData(t *testing.T) {
	t.Parallel()
	const spill = "this line prints a value that has a line break"
	expect(t, eos.Driver(), templates.Jinja, [][2]string{
		{"interface Et1\n description {{ two }}", "t:2: " + spill},
		{"description {{ crlf }}", spill},
		{"description {{ cr }}", spill},
		{"description {{ separator }}", spill},
		{"description {{ crlf|replace('\\n', ' ') }}", spill},
		{"description {{ crlf|replace('\\r\\n', '\\n') }}", spill},
		{"description {{ crlf.split('\\n')[0] }} x", spill},
		{"description {{ two|upper|trim|truncate(29, true, '', 0) }}", spill},
		{"description {{ two[3:25] }}", spill},
		{"description {{ two.strip('\\n')|indent(3) }}", spill},
		{"description {{ encoded|base64_decode }}", spill},
		{"description {{ texts|join(', ') }}", spill},
		{"description {{ ended }} and more", spill},
		{"{{ 'description ' ~ two }}", spill},
		{"{{ 'description ' + two }}", spill},
		{"{{ 'description %s' % two }}", spill},
		{"{{ 'interface Et1\\ndescription {}'.format(two) }}", spill},
		{"{{ ['interface Et1', 'description ' ~ two]|join('\\n') }}", spill},
		{"{% set x %}\ndescription {{ two }}\n{% endset %}\n{{ x }}", "t:2: " + spill},
		{"{% from 'macros' import descr %}{{ descr(two) }}", "macros:2: " + spill},
		{"{% from 'macros' import descr %}{{ descr(two)|trim|indent(3) }}", "macros:2: " + spill},
		{"{% filter indent(3) %}{% include 'descr' %}{% endfilter %}", "descr:2: " + spill},
		{"{% macro m() %}{{ two }}{% endmacro %}description {{ m()|upper }}", spill},
		{"{% import_text 'two.txt' as x %}description {{ x }}", spill},
		{"{% set same = two.split('\\n')|join('\\n') %}description {{ two }}", spill},
		{"! {{ two }}", spill},
		{"!! {{ two }}", spill},
		{"banner login\nsay {{ escape }}\nEOF", "t:2: " + spill},

		{"{{ block }}\n   {{ block|indent(3) }}{{ block }}{{ two }}", ""},
		{"{{ '   ' ~ block }}vlan 8", ""},
		{"description {{ ended }}\nshutdown", ""},
		{"description {{ ended -}}\nshutdown", ""},
		{"{% if ten %}description {{ ended }}{% endif -%}\nshutdown", ""},
		{"{% import_text 'key.pub' as k %}username a ssh-key {{ k }}  \nvlan 1", ""},
		{"description {{ ended|trim }} x {{ two|replace('\\n', ' ') }} {{ crlf.splitlines()|join(' ') }} {{ two|tojson }}", ""},
		{"{% for l in two.split('\\n') %}remark {{ l }}\n{% endfor %}", ""},
		{"remark {{ two|replace('\\n', '\\n remark ') }}", ""},
		{"remark {{ two.splitlines()|join('\\n remark ') }}", ""},
		{"remark {{ two|wordwrap(10, wrapstring='\\n remark ') }}", ""},
		{"! {{ two|replace('\\n', '\\n! ') }}", ""},
		{`vlan {{ '1,2'|regex_replace(',', '\\nvlan ') }}`, ""},
		{"vlan {{ [1, 2]|join('\\nvlan ') }}{{ '\\n' }}vlan {{ '3\\n name ' ~ word }}", ""},
		{"{% macro m() %}Et1\n shutdown\n{% endmacro %}interface {{ m() }}interface {{ m()|indent|trim }}", ""},
		{"{% macro m() %}Et1\n{{ block }}\ndescription {{ ended }}\n{% endmacro %}interface {{ m()|trim }} x", ""},
		{"{% set x %}Et1\n shutdown{% endset %}interface {{ x }}\ninterface {{ x[1:] }}\ninterface {{ x.split(',')[0] }}", ""},
		{"description {% include 'lines' %}description {% include 'lines' without context %}", ""},
		{"banner motd\nsay {{ two }} and {{ ended }} too\nEOF\ncomment\n see {{ two }}\nEOF", ""},
	})
	for _, driver := range []drivers.Driver{ios.Driver(), nxos.Driver()} {
		expect(t, driver, templates.Jinja, [][2]string{
			{"description {{ two }}", spill},
			{"banner motd ^{{ two }}^\nbanner exec ^\nsay {{ ended }}^\n", ""},
			{"banner motd ^x^\ndescription {{ two }}", spill},
		})
	}
	expect(t, junos.Driver(), templates.Jinja, [][2]string{
		{"set interfaces ge-0/0/0 description {{ two }}", spill},
		{"system {\n host-name {{ two }};\n}", spill},
		{"system {\n /* {{ two }} */\n login {\n message \"{{ two }}\";\n }\n}", ""},
		{"set system login message \"{{ block }}\"", ""},
	})
}

func TestMissingSecrets(t *testing.T) {
	t.Parallel()
	const empty = "prints an empty value in the place of a password"
	expect(t, eos.Driver(), templates.Jinja, [][2]string{
		{"!\nsnmp-server community {{ nothing }} rw", "t:2: this line prints None in the place of a password, key or community; see that"},
		{"{{ 'tacacs-server key 0 ' ~ failed }}", "prints False"},
		{"username a secret {{ {}.get('x', {}) }}", "prints {}"},
		{"snmp-server community {{ empty }} ro", empty},
		{"snmp-server community {{ ' ' }} ro", empty},
		{"username a secret sha512 {{ missing|default('') }}", empty},
		{"neighbor a password 7 {{ empty }}\nvlan 1", empty},
		{"{{ 'snmp-server community ' ~ empty ~ ' rw' }}", empty},
		{"{{ 'tacacs-server key 7 %s' % empty }}", empty},
		{"{% macro m() %}\nenable password {{ empty }}\n{% endmacro %}{{ m()|indent }}", "t:2..." + empty},
		{"snmp-server community {{ uri }} rw", "prints an sdb:// URI"},
		{"snmp-server location {{ uri }}", "prints an sdb:// URI"},

		{"description {{ nothing }}\nsnmp-server contact {{ failed }}\nsnmp-server location {{ empty }}", ""},
		{"no snmp-server community {{ nothing }}\nno enable password {{ empty }}\nno snmp-server community {{ uri }}", ""},
		{"tacacs-server key {{ empty }} {{ word }}\nusername a secret {{ empty }}{{ word }} {{ empty }}", ""},
		{"snmp-server host 192.0.2.1 {{ empty }} version 2c {{ word }}\nsnmp-server host h {{ empty }} version 3 priv u", ""},
		{"snmp-server community {{ word }} ro {{ empty }}\nsnmp-server community NoneSuch", ""},
		{"! key {{ nothing }} from {{ uri }}\nbanner motd\npassword {{ nothing }}\npassword {{ empty }}\nEOF", ""},
	})
	expect(t, nxos.Driver(), templates.Jinja, [][2]string{
		{"username a password 5 {{ empty }} role network-admin", empty},
		{"username a password {{ nothing }} role network-admin", "prints None"},
		{"key chain a\n key 7 \nip ssh server algorithm authentication password {{ 'publickey' if failed }}", ""},
	})
	expect(t, junos.Driver(), templates.Jinja, [][2]string{
		{"set system root-authentication encrypted-password \"{{ empty }}\"", empty},
		{"system {\n root-authentication {\n encrypted-password \"{{ nothing }}\";\n }\n}", "t:3...prints None"},
		{"snmp {\n community {{ empty }} {\n authorization read-only;\n }\n}", empty},
		{"delete snmp community {{ nothing }}", ""},
	})
}

func TestTheOtherEngines(t *testing.T) {
	t.Parallel()
	expect(t, eos.Driver(), templates.Pongo2, [][2]string{
		{"!\nrd {{ community }}", "t:2...data.sls:1"},
		{"{% for id in vlans %}vlan {{ id }}{% endfor %}", "data.sls:6"},
		{`rd {{ communities|join:" " }}`, "data.sls:7"},
		{`{% set x = "rd " + community %}{{ x|upper }}`, "data.sls:1"},
		{`rd {{ community|stringformat:"%v" }}`, "data.sls:1"},
		{"rd {% firstof nothing community %}", "data.sls:1"},
		{`{% include "set" %}`, "set:2...data.sls:1"},
		{"{% macro m(x) %}rd {{ x }}{% endmacro %}{{ m(community) }}", "data.sls:1"},
		{"!\ndescription {{ two|upper }}", "t:2...line break"},
		{`{{ "description " + two }}`, "line break"},
		{`{% include "descr" %}`, "descr:2...line break"},
		{"{% filter upper %}\ndescription {{ two }}\n{% endfilter %}", "t:2...line break"},
		{"{% spaceless %}description {{ two }}{% endspaceless %}", "line break"},
		{"!\nsnmp-server community {{ nothing }} ro", "t:2...an empty value"},
		{"!\nsnmp-server community {{ failed }} ro", "t:2...False"},
		{"!\nx {{ uri }}", "t:2...sdb://"},

		{"{% if version >= 4.3 %}x {{ plain }} {{ ten }} {{ vlan|integer }}{% endif %}\n{{ block }}", ""},
		{"{% macro m() %}Et1\n shutdown{% endmacro %}{% set x = m() %}interface {{ m()|upper }}\ninterface {{ x }}", ""},
		{"description {% include \"lines\" %}banner motd\nsay {{ two }}\nEOF", ""},
	})
	expect(t, eos.Driver(), templates.GoTemplate, [][2]string{
		{"!\nrd {{ .community }}", "t:2...data.sls:1"},
		{"{{ range $id, $name := .vlans }}vlan {{ $id }}{{ end }}", "data.sls:6"},
		{"rd {{ index .communities 1 }}", "data.sls:7"},
		{`{{ $x := printf "rd %v" .community }}{{ print $x }}`, "data.sls:1"},
		{"!\ndescription {{ .two }}", "t:2...line break"},
		{`{{ printf "description %s\n" .two }}`, "line break"},
		{`{{ println "description" .two }}`, "line break"},
		{`{{ include "descr.go" . }}`, "descr.go:2...line break"},
		{"!\nsnmp-server community {{ .empty }} ro", "t:2...an empty value"},
		{"!\nsnmp-server community {{ .failed }} ro", "t:2...false"},

		{"{{ if ge .version 4.3 }}x {{ .plain }} {{ .ten }}{{ end }}\n{{ .block }}", ""},
		{`vlan {{ printf "%d\n name %s" .ten .word }}{{ "\n" }}vlan {{ println 5 }}vlan {{ include "lines" . }}`, ""},
	})
}

// FuzzCheck holds tracing to changing no output and to raising no panic.
func FuzzCheck(f *testing.F) {
	f.Add("description {{ x|indent ~ vlan }}\n{{ (x ~ '')[1:] }}", "a\r\nb")
	f.Add("{% set y %}key {{ x }} {{ mixed|json }}{% endset %}{{ y.split(' ')|join('\\n') }}", "\ufdd2\ue000\n")
	f.Add("{% set l = [vlan] %}{% do l.append(l) %}{{ l|length }}{{ l|map('default')|list|length }}", "")
	f.Add("{% set l = [] %}{% do l.append(l) %}{% do l.append(l) %}{{ ['\\n', l]|map('default')|list|length }}", "")
	renderer := templates.NewRenderer()
	f.Fuzz(func(t *testing.T, text, x string) {
		quoted, err := value.FormatYAML(value.NewDict("x", x), value.YAMLStyle{ASCII: true})
		if _, unreadable := value.ParseYAML(data + quoted); err != nil || unreadable != nil || strings.Contains(text, "rand") || strings.Contains(text, "shuffle") {
			t.Skip()
		}
		_, _ = check(t, renderer, eos.Driver().Syntax, templates.Jinja, data+quoted, text)
	})
}
