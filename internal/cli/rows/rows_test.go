package rows

import (
	"fmt"
	"strings"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/value"
)

// tableOf lays out the results of sw1, sw2 and so on, which are given as JSON.
func tableOf(t *testing.T, columns string, results ...string) (*Table, error) {
	t.Helper()
	byDevice := map[string]any{}
	for i, text := range results {
		result, err := value.ParseJSON(text)
		testkit.Must(t, err)
		byDevice[fmt.Sprint("sw", i+1)] = result
	}
	return New(byDevice, strings.Fields(columns))
}

func TestShapes(t *testing.T) {
	for _, c := range []struct{ result, columns, want string }{
		{`"text"`, "", "device,value|sw1,text"},
		{`{}`, "", "device"},
		{`{"a": 1, "b": {}}`, "b", "device,b|sw1,"},
		{`[]`, "any", "device,any"},
		{`[1, null]`, "", "device,value|sw1,1|sw1,"},
		{`{"out": [{"a": 1}, {"b": 2}], "result": true, "comment": ""}`, "", "device,a,b|sw1,1,|sw1,,2"},
		{`{"out": null, "result": true, "comment": "done"}`, "", "device,out,result,comment|sw1,,True,done"},
		{`{"out": 1, "result": true, "more": 2}`, "", "device,out,result,more|sw1,1,True,2"},
		{`{"a": {"b": 1, "c": {"d": 2}}, "e": [1, 2], "f": [{"g": 1}]}`, "", `device,a:b,a:c:d,e,f|sw1,1,2,"1, 2","[{""g"": 1}]"`},
		{`{"a": {"b": 1, "c": 2}, "ab": 3, "e": 4}`, "e device a", "e,device,a:b,a:c|4,sw1,1,2"},
		{`{"Et1": {"up": true, "mtu": 1}, "Et2": {}}`, "up", "device,key,up|sw1,Et1,True|sw1,Et2,"},
		{`{"Et1": [{"port": "a"}, {"port": "b"}], "Et2": []}`, "", "device,key,port|sw1,Et1,a|sw1,Et1,b|sw1,Et2,"},
		{`{"red": {"65001": [{"up": true}]}}`, "", "device,key,key2,up|sw1,red,65001,True"},
		{`{"device": "disk", "a:b": 1, "a": {"b": 2}}`, "", "device,device_2,a:b,a:b_2|sw1,disk,1,2"},
		{`{"m_|-b_|-b_|-f": {"result": null, "__run_num__": 1}, "m_|-a_|-a_|-f": {"result": true, "__run_num__": 0}}`,
			"function result", "device,state,function,result|sw1,a,m.f,True|sw1,b,m.f,None"},
		{`{"=a": [-1], "b": -1.5e-7, "c": "-1+1", "d": " @x", "e": "\t1", "f": "+1", "g": "a=b"}`, "", "device,'=a,b,c,d,e,f,g|sw1,-1,-1.5e-07,'-1+1,' @x,'\t1,'+1,a=b"},
		{`["a;=1+1;b", "a\t@b; +c", "a; b"]`, "", "device,value|sw1,a;'=1+1;b|sw1,a\t'@b;' +c|sw1,a; b"},
		{`["\u001b[2J", "\r=1", "a\r\nb"]`, "", `device,value|sw1,\x1b[2J|sw1,\x0d=1|sw1,"a|b"`},
	} {
		table, err := tableOf(t, c.columns, c.result)
		testkit.Must(t, err)
		var text strings.Builder
		testkit.Must(t, table.WriteCSV(&text))
		if got := strings.ReplaceAll(text.String(), "\n", "|"); got != c.want+"|" {
			t.Errorf("%s:\ngot  %s\nwant %s|", c.result, got, c.want)
		}
	}
}

func TestAColumnNeedsOnlyOneDeviceToHaveIt(t *testing.T) {
	_, err := tableOf(t, "b", `{"a": 1}`, `{"b": 2}`)
	testkit.Must(t, err)
	if _, err = tableOf(t, "nope", `{"a": 1}`, `{"b": 2}`); err == nil || !strings.HasSuffix(err.Error(), "device, a, b") {
		t.Errorf("got %v", err)
	}
}

func TestAVeryWideTableIsRefused(t *testing.T) {
	wide := &value.Dict{}
	for n := range maxColumns {
		wide.Set(n, n)
	}
	table, err := New(map[string]any{"sw1": wide}, nil)
	if testkit.Must(t, err); table.CheckWidth() == nil {
		t.Error("it was not refused")
	}
}

func TestAnswersAreComparedWholeInTheChosenColumns(t *testing.T) {
	long := strings.Repeat(`line\n`, maxAnswerLines+2)
	table, err := tableOf(t, "a", `{"a": "`+long+`x", "b": 1}`, `{"b": 2, "a": "`+long+`x"}`, `{"a": "`+long+`y", "b": 1}`)
	testkit.Must(t, err)
	first, same, other := table.Answer("sw1"), table.Answer("sw2"), table.Answer("sw3")
	if first.Digest != same.Digest || first.Digest == other.Digest || len(first.Lines) != maxAnswerLines || first.More != 3 {
		t.Errorf("got %v, %v and %v", first, same, other)
	}
}
