package config_test

import (
	"bytes"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/model"
)

var update = flag.Bool("update", false, "rewrite schema.json")

func TestSchema(t *testing.T) {
	derived, err := schema.For[config.Config]()
	if err != nil {
		t.Fatal(err)
	}
	var want bytes.Buffer
	if err := jsonx.Print(&want, derived.JSON); err != nil {
		t.Fatal(err)
	}
	if *update {
		write(t, "schema.json", want.String())
	} else if config.Schema != want.String() {
		t.Error("schema.json is stale: run go generate ./config")
	}
}

func TestTheManualListsEveryKey(t *testing.T) {
	manual, err := os.ReadFile("../docs/config.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`"([$\w]+)": \{`).FindAllStringSubmatch(config.Schema, -1) {
		key := match[1]
		if !slices.Contains([]string{"properties", "additionalProperties", "items"}, key) && !bytes.Contains(manual, []byte(key+"`")) {
			t.Errorf("docs/config.md does not mention %s", key)
		}
	}
	for _, example := range regexp.MustCompile("(?s)```json\n(.*?)```").FindAllSubmatch(manual, -1) {
		load(t, files(t, "", string(example[1])))
	}
}

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// files writes the user's and the project's file, where there is text for one.
func files(t testing.TB, user, project string) config.Options {
	o := config.Options{Dir: t.TempDir(), UserDir: t.TempDir()}
	for dir, text := range map[string]string{o.UserDir: user, o.Dir: project} {
		if text != "" {
			write(t, filepath.Join(dir, config.FileName), text)
		}
	}
	return o
}

func load(t testing.TB, o config.Options) *config.Project {
	t.Helper()
	p, err := config.Load(o)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

const (
	models = `"models":[{"id":"m","contextWindow":8,"maxTokens":4}]`
	local  = `{"baseUrl":"http://127.0.0.1:1/v1",` + models + `}`
	hosted = `{"baseUrl":"https://api.example.com/v1","apiKeyEnv":"KEY",` + models + `}`
	full   = `{
	"$schema": "schema.json", "defaultModel": "a/org/m", "builtinProviders": false, "retries": 2,
	"providers": {"a": {"baseUrl": "http://localhost:1", "api": "ollama", "apiKeyEnv": "KEY", "headers": {"X-A": "b"}, "models": [
		{"id": "org/m", "name": "M", "contextWindow": 8, "maxTokens": 4, "reasoning": true, "images": true,
		 "supportsDeveloperRole": true, "supportsReasoningEffort": true, "structuredOutput": "tool-auto",
		 "samplingParams": {"stop": ["x"], "temperature": null}, "cost": {"input": 1, "output": 2.5, "cacheRead": 0.1, "cacheWrite": 3}}]}},
	"mcpServers": {"p": {"type": "stdio", "command": "x", "args": ["y"], "env": {"A": "b"}}, "q": {"url": "https://example.com", "headers": {"A": "b"}}},
	"budget": {"tokens": 1, "usd": 0.5, "modelCalls": 3},
	"tui": {"maxTurns": 5, "tools": ["read"], "mods": ["/mod.go"], "theme": "dark", "loadContextFiles": true}
}
`
)

func TestEveryKeyLoadsHoweverTheFileIsSaved(t *testing.T) {
	utf16 := "\xff\xfe" + strings.Join(strings.Split(full, ""), "\x00") + "\x00"
	commented := "// mine\n" + strings.NewReplacer("true}", "true, /* on */ }", `["y"]`, `["y",]`, `: 8,`, `: 8.0,`, `: 3}`, `: 0.3e1}`).Replace(full)
	for _, text := range []string{full, commented, "```json\n" + full + "```", "\ufeff" + strings.ReplaceAll(full, "\n", "\r\n\r\n"), utf16} {
		data, err := jsonx.Marshal(load(t, files(t, "", text)).Trusted)
		var got, want any
		if err := errors.Join(err, jsonx.Unmarshal(data, &got), jsonx.Unmarshal([]byte(full), &want)); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("loaded %s", data)
		}
	}
}

func TestErrors(t *testing.T) {
	provider := func(fields string) string { return "{\"providers\":{\n\"a\":{" + fields + "}}}" }
	model := func(fields string) string {
		return provider("\"baseUrl\":\"http://h\",\"models\":[\n{" + fields + "}]")
	}
	for text, want := range map[string]string{
		"[]":                                  `:1: want an object, got a list`,
		"{\r\n\"defaultModle\":1}":            `:2: defaultModle: unknown key; did you mean "defaultModel"?`,
		`{"zzz\u001b":1}`:                     `:1: zzz\x1b: unknown key; use one of: $schema, budget,`,
		"{\n\"retries\":1,,\n}":               `:2: not valid JSON: invalid character ',' at start of value; remove the comma`,
		"{\n# note\n}":                        `start a comment with //`,
		"{\"retries\":1\n\"tui\":{}}":         `a comma may be missing`,
		"{\"tui\":{\n":                        `each brace`,
		"{}\n}":                               `:2: there is more after`,
		"{\"retries\":1,\n\"retries\":2}":     `:2: retries: the key is given twice`,
		`{"retries":"2"}`:                     `retries: want a whole number, got a string; remove the quotes`,
		`{"retries":1.5}`:                     `retries: want a whole number, got 1.5`,
		`{"retries":99999999999999999999}`:    `retries: want a whole number`,
		`{"budget":{"usd":0}}`:                `budget.usd: want more than 0`,
		`{"tui":{"tools":"read"}}`:            `tui.tools: want a list, got a string; put it in square brackets`,
		`{"defaultModel":null}`:               `remove the key`,
		`{"defaultModel":" "}`:                `the string is empty`,
		`{"providers":{"a/b":` + local + `}}`: `providers.a/b: a provider's id`,
		`{"servers":{}}`:                      `list MCP servers under "mcpServers"`,
		`{"mcpServers":[]}`:                   `mcpServers: want an object`,

		provider(`"baseURL":"x"`):                                                               `:2: providers.a.baseURL: unknown key; did you mean "baseUrl"?`,
		provider(`"apiKey":"sk-secret"`):                                                        `name that in "apiKeyEnv"`,
		provider(`"api":"openai-response"`):                                                     `did you mean "openai-responses"?`,
		provider(`"models":[]`):                                                                 `providers.a.models: the list is empty`,
		provider(models):                                                                        `:2: providers.a: missing baseUrl`,
		provider(`"baseUrl":"localhost:8080",` + models):                                        `providers.a.baseUrl: not a web address`,
		provider(`"baseUrl":"http://me:sk-secret@h",` + models):                                 `holds a credential`,
		provider(`"baseUrl":"http://h/v1/chat/completions",` + models):                          `remove /chat/completions`,
		provider(`"baseUrl":"http://h","apiKeyEnv":"sk-secret",` + models):                      `not the name of an environment variable`,
		provider(`"baseUrl":"http://h","headers":{"a b":"c"},` + models):                        `providers.a.headers.a b: not a valid header`,
		provider(`"baseUrl":"http://h","apiKeyEnv":"gsk_0123456789abcdefghijklmnop",` + models): `not the name of an environment variable`,
		model(`"id":"m"`):                                                                       `:3: providers.a.models[0]: missing contextWindow and maxTokens`,
		model(`"maxTokens":0`):                                                                  `:3: providers.a.models[0].maxTokens: want at least 1, got 0`,
		model(`"cost":{"input":-1}`):                                                            `cost.input: want at least 0`,
		model(`"samplingParams":{"a":` + strings.Repeat("[", 20_000)):                           `exceeded max depth`,
		strings.Replace(provider(`"baseUrl":"http://h",`+models), "}]", `},`+models[10:], 1):    `models[1].id: "m" is listed twice`,
		strings.Repeat(" ", 5<<20):                                                              `over 4 MiB`,
	} {
		o := files(t, "", text)
		_, err := config.Load(o)
		got, ok := errors.AsType[*config.Error](err)
		if !ok || got.File != filepath.Join(o.Dir, config.FileName) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sk-secret") {
			t.Errorf("%.100s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestOnlyANamedFileMustExist(t *testing.T) {
	o := files(t, "", "")
	if p := load(t, o); len(p.Files) > 0 || !p.Untrusted.UsesBuiltins() {
		t.Errorf("got %+v", p)
	}
	for _, o.Path = range []string{filepath.Join(o.Dir, "other.json"), filepath.Join(o.UserDir, config.FileName), o.Dir} {
		if _, err := config.Load(o); err == nil || !strings.HasPrefix(err.Error(), o.Path) {
			t.Errorf("%s: got %v", o.Path, err)
		}
	}
}

func TestTheProjectLiesOverTheUser(t *testing.T) {
	o := files(t,
		`{"defaultModel":"b/m","retries":3,"builtinProviders":false,"budget":{"usd":1},"providers":{"a":`+hosted+`,"b":`+hosted+`},"tui":{"theme":"dark","mods":["u.go"],"tools":["ls"]}}`,
		`{"retries":0,"budget":{"tokens":9},"providers":{"a":`+local+`},"tui":{"maxTurns":2,"mods":["p.go"],"tools":[]}}`)
	c := load(t, o).Trusted
	if c.DefaultModel != "b/m" || c.Retries != 0 || c.UsesBuiltins() || c.Budget != (model.Budget{USD: 1, Tokens: 9}) {
		t.Errorf("got %+v", c)
	}
	if c.Providers["a"].APIKeyEnv != "" || c.Providers["b"].APIKeyEnv != "KEY" {
		t.Errorf("a provider must be replaced whole, or not at all: %+v", c.Providers)
	}
	want := config.TUI{MaxTurns: 2, Theme: "dark", Tools: []string{}, Mods: []string{filepath.Join(o.UserDir, "u.go"), filepath.Join(o.Dir, "p.go")}}
	if !reflect.DeepEqual(c.TUI, want) {
		t.Errorf("got %#v", c.TUI)
	}
}

func TestWhatNeedsTrust(t *testing.T) {
	at := func(url string) string { return `{"providers":{"a":{"baseUrl":"` + url + `",` + models + `}}}` }
	for _, c := range []struct{ user, project, keys string }{
		{full, "", ""},
		{full, full, "tui.mods"},
		{"", `{"defaultModel":"a/m","builtinProviders":true,"providers":{"a":` + local + `},"tui":{"tools":["ls"],"mods":[]}}`, ""},
		{"", `{"defaultModel":"ollama/m","budget":{"usd":9},"mcpServers":{"s":{"url":"http://[::1]:1"}}}`, ""},
		{"", at("http://localhost.example.com"), "providers.a"},
		{"", at("http://127.0.0.1.example.com"), "providers.a"},
		{"", at("http://192.0.2.1"), "providers.a"},
		{"", `{"defaultModel":"openai/gpt-5"}`, "defaultModel"},
		{"", `{"defaultModel":"openai/m","providers":{"a":` + strings.Replace(local, `"m"`, `"openai/m"`, 1) + `}}`, "defaultModel"},
		{"", `{"defaultModel":"m","providers":{"a":` + local + `}}`, ""},
		{"", full, "providers.a mcpServers.p mcpServers.q defaultModel tui.mods"},
		{`{"providers":{"a":` + local + `}}`, `{"providers":{"a":` + hosted + `}}`, "providers.a"},
		{full, `{"builtinProviders":true,"budget":{"usd":9},"tui":{"tools":["read","ls"]},"mcpServers":{"p":{"url":"http://localhost"}}}`, "mcpServers.p builtinProviders budget tui.tools"},
	} {
		o := files(t, c.user, c.project)
		p := load(t, o)
		var keys []string
		for _, g := range p.Grants {
			keys = append(keys, g.Key)
		}
		if got := strings.Join(keys, " "); got != c.keys {
			t.Errorf("%s: got %q, want %q", c.project, got, c.keys)
		}

		// What is left, saved as the project's file, needs no trust.
		rest := *p.Untrusted
		rest.TUI.Mods = slices.DeleteFunc(slices.Clone(rest.TUI.Mods), func(string) bool { return c.user == full })
		text, err := jsonx.Marshal(rest)
		if err != nil {
			t.Fatal(err)
		}
		write(t, filepath.Join(o.Dir, config.FileName), string(text))
		if left := load(t, o).Grants; len(left) > 0 {
			t.Errorf("%s: the untrusted config still has %v", c.project, left)
		}
	}
}

func TestHashPinsGrantsAndTheirFiles(t *testing.T) {
	text := `{"retries":1,"providers":{"a":` + hosted + `},"tui":{"mods":["mod"]},
		"mcpServers":{"s":{"command":"sh","args":["-c","./run.sh --rules=rules.txt; go run ./server"]}}}`
	o := files(t, "", text)
	hash := func() string {
		sum, err := load(t, o).Hash()
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	write(t, filepath.Join(o.Dir, "mod/main.go"), "")
	if err := errors.Join(os.Symlink("../linked", filepath.Join(o.Dir, "mod/link")), os.Symlink(".", filepath.Join(o.Dir, "mod/loop"))); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		file, text string
		changes    bool
	}{
		{"README.md", "a", false},
		{config.FileName, strings.NewReplacer(`"retries":1`, "\"retries\": 2\r\n", `"maxTokens":4`, `"maxTokens":5`).Replace(text), false},
		{config.FileName, strings.Replace(text, "KEY", "OTHER_KEY", 1), true},
		{"run.sh", "a", true},
		{"run.sh", "b", true},
		{"rules.txt", "a", true},
		{"server/main.go", "a", true},
		{"server/data.db", "a", false},
		{"mod/deep/x.go", "a", true},
		{"linked/x.go", "a", true},
		{"linked/x.go", "b", true},
		{config.ModsDir + "/x.go", "a", true},
		{config.ModsDir + "/x.go", "b", true},
	} {
		before := hash()
		if write(t, filepath.Join(o.Dir, c.file), c.text); (hash() != before) != c.changes {
			t.Errorf("writing %s should change the hash: %v", c.file, c.changes)
		}
	}
}

func TestExpand(t *testing.T) {
	t.Setenv("TOKEN", "${s3cret}")
	got, secrets, err := config.Expand(map[string]string{"a": "Bearer ${TOKEN} $5 ${"})
	if err != nil || got["a"] != "Bearer ${s3cret} $5 ${" || !slices.Equal(secrets, []string{"${s3cret}"}) {
		t.Errorf("got %v, %v, %v", got, secrets, err)
	}
	if _, _, err := config.Expand(map[string]string{"a": "${NOT_SET_ANYWHERE}"}); err == nil || !strings.Contains(err.Error(), "NOT_SET_ANYWHERE") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkLoad(b *testing.B) {
	o := files(b, "", full)
	for b.Loop() {
		load(b, o)
	}
}

// Whatever is typed into a good file, it loads only if it fits the schema or the
// damage is to an MCP server, and otherwise fails with a line.
func TestDamagedFiles(t *testing.T) {
	reference, err := schema.Parse([]byte(config.Schema))
	if err != nil {
		t.Fatal(err)
	}
	o, random := files(t, "", ""), rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", "{", "}", "[", "]", ",", ":", `"`, `\`, "-", "0", "1e999", "null", "x", "\xff", "\n"}
	for range 2000 {
		at := random.IntN(len(full))
		text := full[:at] + pieces[random.IntN(len(pieces))] + full[min(at+random.IntN(4), len(full)):]
		write(t, filepath.Join(o.Dir, config.FileName), text)
		inServers := at > strings.Index(full, `"mcpServers"`) && at < strings.Index(full, `"budget"`)
		if _, err := config.Load(o); err == nil {
			if violations := reference.Check(jsonx.Relax([]byte(text))); violations != nil && !inServers {
				t.Fatalf("loaded despite %v:\n%s", violations, text)
			}
		} else if fault, ok := errors.AsType[*config.Error](err); !ok || fault.Line == 0 {
			t.Fatalf("got %#v for:\n%s", err, text)
		}
	}
}
