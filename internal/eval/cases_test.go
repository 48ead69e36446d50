package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/text/schema"
)

type order struct {
	Text  string `json:"text"`
	Name  string `json:"name,omitempty"`
	Count int    `json:"count,omitempty"`
	Ref   string `json:"ref,omitempty"`
}

type routing struct {
	Kind     string   `json:"kind" jsonschema:"enum=bug,enum=question"`
	IsUrgent bool     `json:"isUrgent"`
	Tags     []string `json:"tags"`
	Ref      string   `json:"ref"`
	Price    *struct {
		Amount float64 `json:"amount"`
	} `json:"price"`
}

// read returns each case of a file as "name input expect".
func read(t *testing.T, name, text string) (string, error) {
	t.Helper()
	input, _ := schema.For[order]()
	output, _ := schema.For[routing]()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	plan := Plan{Subject: Subject{Input: input.JSON, Output: output.JSON}}
	_, err := plan.Read(path)
	var lines []string
	for _, c := range plan.Cases {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s", c.Name, c.Input, c.Expect)))
	}
	return strings.Join(lines, "\n"), err
}

func TestTheWaysToWriteOneCase(t *testing.T) {
	const want = `a {"count":2,"text":"x, y"} {"isUrgent":true,"kind":"bug"}`
	utf16 := "\xff\xfe" + strings.Join(strings.Split("id\ttext\tcount\tkind\tisUrgent\r\na\tx, y\t2\tbug\ttrue\r\n", ""), "\x00") + "\x00"
	for name, text := range map[string]string{
		"nested.jsonl": `{"name":"a","input":{"count":2, "text":"x, y"},"expect":{"isUrgent":true,"kind":"bug"}}`,
		"flat.jsonl":   "\ufeff\r\n" + `{"ID":"a","text":"x, y","count":2,"Kind":"bug","isUrgent":true,"note":"n"}` + "\r\n\r\n",
		"array.json":   "[\n {\n" + `"id":"a","Input":{"count":2,"text":"x, y"},"expected.kind":"bug","expected.isUrgent":true` + "\n }\n]",
		"plain.csv":    "name,input.text,input.count,expect.kind,expect.isUrgent\na,\"x, y\",2,bug,true",
		"typed.csv":    "ID, Text, Count, Kind, Is urgent, #owner\na, \"x, y\", 2.0 , Bug , Yes, me\n",
		"excel.CSV":    "\ufeffsep=;\r\nText;;\r\n;;\r\nid;text;count;kind;is_urgent;\r\n;;;;;\r\na;x, y;2;bug;TRUE;\r\n",
		"remarks.csv":  "id,text,count,kind,isUrgent,Remarks,Checked by\na,\"x, y\",2,bug,true,seen twice,QA",
		"mac.csv":      "id,text,count,kind,isUrgent\ra,\"x, y\",2,bug,true\r",
		"unicode.txt":  utf16,
	} {
		if got, err := read(t, name, text); err != nil || got != want {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestCellsFollowTheSchema(t *testing.T) {
	for text, want := range map[string]string{
		"text,name\n007,Ada":                     `line 2 {"name":"Ada","text":"007"}`,
		"text,count,kind\n,,bug":                 `line 2 {"text":""} {"kind":"bug"}`,
		"text\n\"two\nlines\"\n\nnext":           "line 2 {\"text\":\"two\\nlines\"}\nline 5 {\"text\":\"next\"}",
		"text,price.amount,tags\nx,-1.5,[]":      `line 2 {"text":"x"} {"price":{"amount":-1.5},"tags":[]}`,
		"text,count\nx,9007199254740993":         `line 2 {"count":9007199254740993,"text":"x"}`,
		"input.text,input.ref,expect.ref\nx,a,b": `line 2 {"ref":"a","text":"x"} {"ref":"b"}`,
		"text,kind\nsum,\ntotal,bug":             "line 2 {\"text\":\"sum\"}\nline 3 {\"text\":\"total\"} {\"kind\":\"bug\"}",
		"text\ntext\nname":                       "line 2 {\"text\":\"text\"}\nline 3 {\"text\":\"name\"}",
	} {
		if got, err := read(t, "cases.csv", text); err != nil || got != want {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
}

func TestMistakesNameTheirLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "has no cases",
		"text,kind\n":                           "has no cases",
		"hello,world\n":                         "no row names the columns",
		"text,knd\nx,bug":                       `line 2: "knd" is not one of name, input.count`,
		"text,ref\nx,y":                         `write "input.ref" or "expect.ref"`,
		"text,kind\nx,y,bug":                    "line 2: cell 3 has no heading",
		"text,kind\nx":                          "line 2: the row ends before kind",
		"text,kind\n\"x,bug\ny,bug":             "line 2",
		"text,count\nx,2\nTotal:,2\n,\n":        "line 3 looks like a row of totals",
		"text,Text\nx,y":                        "given twice",
		"text,count\nx,\"1,200\"":               `line 2: count: "1,200" is not a plain number`,
		"text,count\nx,1.000":                   "not a whole number",
		"text,isUrgent\nx,maybe":                "not true or false",
		"text,kind\nx,feature":                  `"feature" is not one of`,
		"text\ncaf\xe9":                         "not UTF-8",
		"{\"text\":\"x\"}\n\n{\"text\":}":       "line 3: malformed JSON",
		"{\"text\":\"x\"}\n{\"text\":\"y\"":     "line 2: malformed JSON",
		"{\"text\":\"x\"}\n7":                   "line 2: a case is an object",
		`{"text":"x","text":"y"}`:               "duplicate",
		`{"text":"x","isUrgent":"true"}`:        `"true" is not of type boolean`,
		`{"text":"x","price":{"total":1}}`:      `price: there is no field "total"`,
		`{"text":"x","check":"true"}`:           `need a "folder"`,
		`{"text":` + strings.Repeat("[", 20000): "malformed JSON",
	} {
		if _, err := read(t, "cases", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []struct{ want, got, misses string }{
		{`{"a":1}`, `{"a":1.0,"b":2}`, ``},
		{`{"a":"\u00e9"}`, `{"a":"é"}`, ``},
		{`"e\u0301"`, `"é"`, ``},
		{`{"a":"Bug"}`, `{"a":"bug"}`, `a is "bug", not "Bug"`},
		{`{"a":"1"}`, `{"a":1}`, `a is 1, not "1"`},
		{`{"a":true}`, `{"a":false}`, `a is false, not true`},
		{`9007199254740993`, `9007199254740992`, `the output is 9007199254740992, not 9007199254740993`},
		{`{"a":false,"b":[],"c":0.0}`, `{}`, ``},
		{`{"a":{"b":1}}`, `{}`, `a.b is missing, not 1`},
		{`{"a":{"b":0}}`, `{"a":null}`, `a is null, not {"b":0}`},
		{`[{"a":1},{"a":2}]`, `[{"a":1,"b":0},{"a":3}]`, `[1].a is 3, not 2`},
		{`{"a":[1]}`, `{"a":[1,2]}`, `a is [1,2], not [1]`},
		{`{"a":[]}`, `{"a":[1]}`, `a is [1], not []`},
	} {
		if _, misses := match([]byte(c.want), []byte(c.got), ""); strings.Join(misses, "; ") != c.misses {
			t.Errorf("%s against %s: %q", c.want, c.got, misses)
		}
	}
}
