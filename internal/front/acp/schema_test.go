package acp_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
)

// schemas returns the SDK's schema of all that an agent sends: for parameters by the method, and for results by "result of" that.
var schemas = sync.OnceValues(func() (map[string]*jsonschema.Schema, error) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/coder/acp-go-sdk").Output()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(strings.TrimSpace(string(dir)), "schema", "schema.json")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	all := map[string]*jsonschema.Schema{}
	compiler := jsonschema.NewCompiler()
	for name, definition := range gjson.GetBytes(text, "$defs").Map() {
		key := definition.Get("x-method").Str
		isResult := strings.HasSuffix(name, "Response")
		if key == "" || isResult != (definition.Get("x-side").Str == "agent") {
			continue
		}
		if isResult {
			key = "result of " + key
		}
		if all[key], err = compiler.Compile(path + "#/$defs/" + name); err != nil {
			return nil, err
		}
	}
	return all, nil
})

// A wire is a copy of what one side has sent.
type wire struct {
	mu   sync.Mutex
	sent bytes.Buffer
}

func (w *wire) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sent.Write(p)
}

func (w *wire) messages() (all []gjson.Result) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for line := range strings.Lines(w.sent.String()) {
		if strings.HasSuffix(line, "\n") {
			all = append(all, gjson.Parse(line))
		}
	}
	return all
}

// checkSchema checks each of the agent's messages, which the SDK's client reads leniently.
func checkSchema(t testing.TB, editor, agent *wire) {
	all, err := schemas()
	if err != nil {
		t.Fatal(err)
	}
	methods := map[string]string{}
	for _, m := range editor.messages() {
		if m.Get("method").Exists() {
			methods[m.Get("id").Raw] = m.Get("method").Str
		}
	}
	for _, m := range agent.messages() {
		key, body := m.Get("method").Str, m.Get("params")
		if m.Get("error").Exists() {
			continue
		}
		if key == "" {
			key, body = "result of "+methods[m.Get("id").Raw], m.Get("result")
		}
		if schema := all[key]; schema == nil {
			t.Errorf("the protocol has nothing like %s", m.Raw)
		} else if err := schema.Validate(body.Value()); err != nil {
			t.Errorf("%s\n%v", m.Raw, err)
		}
	}
}
