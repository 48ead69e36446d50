package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// entry loads the project's server "s", and checks that a good one beside it is unharmed.
func entry(t *testing.T, text string) (config.MCPServer, *config.Project) {
	t.Helper()
	p := load(t, files(t, "", `{"mcpServers":{"good":{"command":"x"},`+"\n"+`"s":`+text+`}}`))
	if p.Trusted.MCPServers["good"].Command != "x" {
		t.Errorf("%s spoils another entry", text)
	}
	return p.Trusted.MCPServers["s"], p
}

func asJSON(t *testing.T, v any) string {
	t.Helper()
	text, err := jsonx.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEntriesAsOtherProgramsWriteThem(t *testing.T) {
	for _, c := range []struct{ text, want, passedOver string }{
		{`{"command":"x","disabled":false,"autoApprove":[],"timeout":60,"transportType":"stdio"}`, `{"type":"stdio","command":"x","timeout":60}`, ""},
		{`{"command":"x","alwaysAllow":["rm"],"timeout":300000}`, `{"command":"x","timeout":300}`, "alwaysAllow: another program's approvals"},
		{`{"command":"x","timeout":"2m","startup_timeout_ms":500}`, `{"command":"x","timeout":120,"startupTimeout":0.5}`, ""},
		{`{"command":"x","tool_timeout_sec":7200,"description":"y"}`, `{"command":"x","timeout":7200}`, "description: "},
		{`{"Command":"x","args":[1,true],"env":{"A":1.0,"B":false,"C":null},"cwd":null}`, `{"command":"x","args":["1","true"],"env":{"A":"1.0","B":"false"}}`, ""},
		{`{"type":"local","command":["x","a b"],"environment":{"A":"b"},"enabled":true}`, `{"type":"stdio","command":"x","args":["a b"],"env":{"A":"b"}}`, ""},
		{`{"command":{"path":"x","args":"a 'b c'"}}`, `{"command":"x","args":["a","b c"]}`, ""},
		{`{"command":"x","enabled":"false"}`, `{"command":"x","disabled":true}`, ""},
		{`{"disabled":false,"command":"x","disabled":false}`, `{"command":"x"}`, ""},
		{`{"command":"y"},"s":{"command":"x"}`, `{"command":"x"}`, "a later entry has the same name"},
		{`{"disabled":true}`, `{"disabled":true}`, ""},
		{`{"command":"x","includeTools":["a"],"excludeTools":["b"]}`, `{"command":"x","tools":["a"],"disabledTools":["b"]}`, ""},
		{`{"command":"x","tools":[]}`, `{"command":"x","disabledTools":["*"]}`, ""},
		{`{"type":"streamable-http","serverUrl":"http://h"}`, `{"type":"http","url":"http://h"}`, ""},
		{`{"type":"streamableHttp","url":"http://h","args":[],"env":{"A":"b"}}`, `{"type":"http","url":"http://h"}`, "env: "},
		{`{"httpUrl":"http://h","bearer_token_env_var":"T"}`, `{"type":"http","url":"http://h","headers":{"Authorization":"Bearer ${T}"}}`, ""},
		{`{"transport":{"type":"SSE","url":"${U}"},"requestInit":{"headers":{"A":"b"}}}`, `{"type":"sse","url":"${U}","headers":{"A":"b"}}`, ""},
		{`{"type":"remote","url":"http://h","oauth":{"client_id":"i","scope":"a b"}}`, `{"url":"http://h","oauth":{"clientId":"i","scopes":["a","b"]}}`, ""},
	} {
		s, p := entry(t, c.text)
		if got := asJSON(t, s); got != c.want || s.Fault != nil {
			t.Errorf("%s\n got %s, %v\nwant %s", c.text, got, s.Fault, c.want)
		}
		if got := asJSON(t, p.PassedOver); !strings.Contains(got, c.passedOver) || c.passedOver == "" && len(p.PassedOver) > 0 {
			t.Errorf("%s: passed over %s", c.text, got)
		}
	}
}

func TestAFaultLeavesOutOneServer(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                                       `:2: mcpServers.s: want either "command" or "url"`,
		`"npx x"`:                                  `:2: mcpServers.s: want an object`,
		`{"command":"x","url":"http://h"}`:         `give exactly one`,
		"{\n\"type\":\"ws\",\"url\":\"ws://h\"}":   `:3: mcpServers.s.type: unknown value "ws"`,
		`{"serverUrl":"example.com"}`:              `:2: mcpServers.s.url: not a web address`,
		`{"command":"x","env":["A=b"]}`:            `mcpServers.s.env: want an object`,
		`{"command":"x","disabled":"perhaps"}`:     `want true or false`,
		`{"command":"x","timeout":"NaN"}`:          `want a number of seconds`,
		`{"url":"http://h","headers":{"a b":"c"}}`: `not a valid header`,
	} {
		s, p := entry(t, text)
		if _, _, err := s.Expand(p.Dir); err == nil || !strings.Contains(err.Error(), want) || len(p.Grants) != 1 {
			t.Errorf("%s\n got %v, and %v\nwant %s", text, err, p.Grants, want)
		}
	}
}

func TestExpandingAnEntry(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("MY_TOKEN", "s3cret")
	t.Setenv("PLAIN", "a b")
	for _, c := range []struct{ text, want, secrets string }{
		{`{"command":"x -y 'a b' ${PLAIN}","args":["${env:PLAIN}","${UNSET:-d}","~/f"]}`, `"command":"x","args":["-y","a b","a b","a b","d","HOME/f"],"cwd":"DIR"`, ""},
		{`{"command":"my tools/run","cwd":"${workspaceFolder}"}`, `"command":"my tools/run","cwd":"DIR"`, ""},
		{`{"command":"cmd","args":["/c","npx","y"],"cwd":"sub"}`, `"command":"npx","args":["y"],"cwd":"DIR/sub"`, ""},
		{`{"command":"A=b x"}`, `"command":"env","args":["A=b","x"]`, ""},
		{`{"command":"x","env":{"A":"${input:my-token}","B":"${HOME}/x","C":"$UNSET","D":"pa$PLAIN"}}`, `"env":{"A":"s3cret","B":"HOME/x","C":"$UNSET","D":"pa$PLAIN"}`, "s3cret"},
		{`{"command":"x","args":["A:${AUTH}"],"env":{"AUTH":"Bearer ${MY_TOKEN}"}}`, `"args":["A:${AUTH}"],"env":{"AUTH":"Bearer s3cret"}`, "s3cret"},
		{`{"command":"sh","args":["-c","f=1; echo ${f} ${1} $f"]}`, `"f=1; echo ${f} ${1} $f"`, ""},
		{`{"command":"x","envFile":".env","env":{"B":"own"}}`, `"env":{"A":"a # b","B":"own","C":"c"}`, ""},
		{`{"url":"${BASE:-http://h}/${MY_TOKEN}"}`, `"url":"http://h/s3cret"`, "s3cret"},
		{`{"url":"http://h","headers":{"A":"Bearer $MY_TOKEN","B":"{env:PLAIN}"}}`, `{"A":"Bearer s3cret","B":"a b"}`, "s3cret,a b"},
		{`{"command":"x","args":["${UNSET}"]}`, `"args" needs the environment variable "UNSET"`, ""},
		{`{"command":"cd x && y"}`, `a line for a shell`, ""},
		{`{"command":"x","envFile":"none"}`, `its envFile can't be read`, ""},
	} {
		s, p := entry(t, c.text)
		write(t, filepath.Join(p.Dir, "my tools/run"), "")
		write(t, filepath.Join(p.Dir, ".env"), "\ufeff# C=x\r\nexport A=\"a # b\"\r\n\r\nB=b\r\nC = c # d")
		s, secrets, err := s.Expand("/elsewhere")
		got := strings.NewReplacer(p.Dir, "DIR", home, "HOME").Replace(asJSON(t, s))
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || strings.Join(secrets, ",") != c.secrets {
			t.Errorf("%s\n got %s, %q\nwant %s", c.text, got, secrets, c.want)
		}
	}
}

func TestParseMCPFindsTheServers(t *testing.T) {
	const one = `"a":{"command":"x"}`
	for _, text := range []string{
		one, one + ",", `{` + one + `}`, `"mcpServers":{` + one + `}`, `{"name":"a","command":"x"}`,
		`{"inputs":[],"servers":{` + one + `,}} // done`, `{"theme":"t","mcp":{"inputs":[],"servers":{` + one + `}}}`,
		`{"mcpServers":{"a":{},` + one + `}}`, `{"mcpServers":{"mcpServers":{` + one + `}}}`,
	} {
		list, err := config.ParseMCP("f", []byte(text))
		if got := asJSON(t, list.Servers); err != nil || got != `{`+one+`}` {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
	list, err := config.ParseMCP("f", []byte(`{"mcpServers":{"mcp":{"command":"x"},"servers":{"url":"http://h"}}}`))
	if err != nil || list.Servers["mcp"].Command != "x" || list.Servers["servers"].URL != "http://h" {
		t.Errorf("got %v, %v", list, err)
	}
}

// The hash is the one that the first release computes for this file.
func TestStoredTrustStaysValid(t *testing.T) {
	o := files(t, "", `{"mcpServers":{
		"p":{"env":{"B":"${B}","A":"a"},"args":["-y","z"],"command":"npx","type":"stdio"},
		"q":{"headers":{"A":"b"},"url":"https://example.com","type":"http"},
		"r":{"command":"x","args":[],"env":{}},"s":{"url":"http://localhost:1"}}}`)
	write(t, filepath.Join(o.Dir, ".mcp.json"), `{"mcpServers":{"other":{"command":"x"}}}`)
	if got, err := load(t, o).Hash(); err != nil || got != "0d4c8d66fb292cf20a9898aaf416a4612f0a375ab3bacdece33d48e964155cf6" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestALocalServerThatIsSentASecretNeedsTrust(t *testing.T) {
	for _, text := range []string{`{"url":"http://localhost/?k=${KEY}"}`, `{"url":"http://localhost","oauth":{"clientSecret":"${KEY}"}}`} {
		if _, p := entry(t, text); !p.Untrusted.IsWithheld("mcpServers.s") || !strings.Contains(p.Grants[1].Effect, "${KEY}") {
			t.Errorf("%s: got %v", text, p.Grants)
		}
	}
}

func TestAnEntrysHashPinsItsFilesHoweverTheyAreNamed(t *testing.T) {
	for _, text := range []string{
		`{"command":"node ${workspaceFolder}/sub/a.js"}`, `{"command":"node","args":["a.js"],"cwd":"sub"}`,
		`{"command":"node","args":["${workspaceFolder}/sub/a.js"],"cwd":"${workspaceFolder}/sub"}`,
		`{"command":"node","args":["${MAIN:-sub/a.js}"]}`, `{"command":["node","sub/a.js"]}`, `{"command":"x","envFile":"sub/a.js"}`,
	} {
		s, p := entry(t, text)
		write(t, filepath.Join(p.Dir, "sub/a.js"), "a")
		before, _ := s.Hash()
		write(t, filepath.Join(p.Dir, "sub/a.js"), "b")
		if after, err := s.Hash(); err != nil || after == before {
			t.Errorf("%s: the hash is the same, %v", text, err)
		}
	}
}

func TestAFoldersGoFilesArePinnedOnlyForGo(t *testing.T) {
	for text, pinned := range map[string]bool{`{"command":"go run ."}`: true, `{"command":"files ."}`: false} {
		s, p := entry(t, text)
		before, _ := s.Hash()
		write(t, filepath.Join(p.Dir, "main.go"), "")
		if after, _ := s.Hash(); (after != before) != pinned {
			t.Errorf("%s: want pinned to be %v", text, pinned)
		}
	}
}

func TestOtherAgentsServersAreOnlyOffered(t *testing.T) {
	o := files(t, `{"mcpServers":{"mine":{"command":"own"}}}`, "")
	root := o.Dir
	write(t, filepath.Join(root, ".git/HEAD"), "")
	write(t, filepath.Join(root, ".mcp.json"), `{"mcpServers":{"mine":{"command":"x"},"a":{"url":"http://localhost"},"b":{"command":"far"}}}`)
	write(t, filepath.Join(root, "sub/.vscode/mcp.json"), `{"servers":{"b":{"command":"near"}}}`)
	write(t, filepath.Join(root, ".cursor/mcp.json"), "{\n,")
	write(t, filepath.Join(root, "sub/.mcp.json/in-a-folder"), "")
	o.Dir = filepath.Join(root, "sub")
	p := load(t, o)
	var got []string
	for _, offer := range p.Offers {
		got = append(got, offer.Grant.Key+" in "+offer.Server.Dir)
	}
	if want := []string{".vscode/mcp.json:b in " + o.Dir, "../.mcp.json:a in " + root}; !slices.Equal(got, want) || len(p.PassedOver) != 2 {
		t.Errorf("got %q, and passed over %v", got, p.PassedOver)
	}
	servers := p.Trusted.MCPServers
	if len(servers) != 3 || servers["mine"].Command != "own" || servers["../.cursor/mcp.json"].Fault.Line != 2 || servers[".mcp.json"].Fault == nil {
		t.Errorf("got %v", servers)
	}
}

func TestTheProjectIsFoundFromASubfolder(t *testing.T) {
	o := files(t, `{"mcpServers":{"mine":{"command":"x"}}}`, `{"tui":{"mods":["m.go"]},"mcpServers":{"s":{"command":"x"}}}`)
	root := o.Dir
	write(t, filepath.Join(root, "a/b/file"), "")
	atRoot := load(t, o)
	o.Dir = filepath.Join(root, "a/b")
	if p := load(t, o); p.Root != o.Dir {
		t.Errorf("outside a repository it went up to %s", p.Root)
	}
	write(t, filepath.Join(root, ".git"), "gitdir: elsewhere")
	p := load(t, o)
	if p.Root != root || p.Dir != o.Dir || !reflect.DeepEqual(p.Grants, atRoot.Grants) {
		t.Errorf("got %+v", p)
	}
	for name, want := range map[string]string{"s": root, "mine": o.Dir} {
		if s, _, err := p.Trusted.MCPServers[name].Expand(p.Dir); err != nil || s.Cwd != want {
			t.Errorf("%s starts in %s, %v", name, s.Cwd, err)
		}
	}
	t.Setenv("HOME", root)
	if p := load(t, o); p.Root != o.Dir {
		t.Error("a repository of dotfiles was taken for the project")
	}
	t.Setenv("HOME", os.DevNull)
	write(t, filepath.Join(root, "a/.git"), "")
	if p := load(t, o); p.Root != o.Dir {
		t.Error("it went above the root of the repository")
	}
}
