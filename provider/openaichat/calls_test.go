package openaichat_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/conformance"
)

// readCalls returns the name and arguments of each call in a stream of tool_calls entries.
func readCalls(t *testing.T, f *conformance.Fake, entries []string) (calls []string) {
	t.Helper()
	var body strings.Builder
	for _, entry := range entries {
		body.WriteString(delta(`"tool_calls":[` + entry + `]`))
	}
	f.Answer = protocol.Stream(body.String() + finish("stop"))
	req := conformance.Ask()
	req.Tools = []model.Tool{{Name: "read_file", Parameters: []byte(`{"type":"object"}`)}}
	reply, err := f.Generate(req)
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{"": true}
	for _, call := range reply.Content.Calls() {
		if seen[call.ID] {
			t.Errorf("the id %q is empty or repeated", call.ID)
		}
		seen[call.ID] = true
		calls = append(calls, call.Name+call.Arguments)
	}
	return calls
}

// TestCallsHoweverTheyAreNumbered combines each way of giving indexes, ids, names and arguments.
func TestCallsHoweverTheyAreNumbered(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 17))
	f := protocol.Serve(t)
	// Each returns the members for the nth piece of a call.
	indexes := []func(call, n int) string{
		func(call, _ int) string { return fmt.Sprintf(`"index":%d,`, call) },
		func(_, _ int) string { return `"index":0,` },
		func(_, _ int) string { return `` },
	}
	ids := []func(call, n int) string{
		func(call, n int) string { return []string{fmt.Sprintf(`"id":"c%d",`, call), `"id":"",`}[min(n, 1)] },
		func(call, _ int) string { return fmt.Sprintf(`"id":"c%d",`, call) },
		func(call, n int) string { return fmt.Sprintf(`"id":"c%d_%d",`, call, n) },
		func(_, _ int) string { return `"id":"same",` },
		func(_, _ int) string { return `` },
	}
	for range 1500 {
		index := indexes[random.IntN(len(indexes))]
		id := ids[random.IntN(len(ids))]
		repeatsName := random.IntN(2) == 0
		style := random.IntN(4)
		var entries, want []string
		for call := range 1 + random.IntN(3) {
			name := []string{"read", "ls"}[random.IntN(2)]
			arguments := fmt.Sprintf(`{"n":%d,"in":{"a":[{},{"b":"} {} \"{"}]}}`, call)
			want = append(want, name+arguments)
			for n, value := range piecesOf(random, arguments, style) {
				named := `"name":null`
				if n == 0 || repeatsName {
					named = `"name":"` + name + `"`
				}
				entries = append(entries, fmt.Sprintf(`{%s%s"function":{%s,"arguments":%s}}`, index(call, n), id(call, n), named, value))
			}
		}
		if got := readCalls(t, f, entries); !slices.Equal(got, want) {
			t.Fatalf("got %q from\n%s", got, strings.Join(entries, "\n"))
		}
	}
}

// piecesOf returns the JSON values in which a server sends arguments.
func piecesOf(random *rand.Rand, arguments string, style int) []string {
	const asObject, cumulative, afterName = 0, 1, 2
	var pieces []string
	switch style {
	case asObject:
		return []string{arguments}
	case afterName:
		pieces = append(pieces, `""`)
	}
	for at := 0; at < len(arguments); {
		end := min(at+1+random.IntN(12), len(arguments))
		if style == cumulative {
			at = 0
		}
		pieces = append(pieces, text(arguments[at:end]))
		at = end
	}
	return pieces
}

func TestOddCalls(t *testing.T) {
	entry := func(head, name, arguments string) string {
		return fmt.Sprintf(`{%s"function":{"name":%q,"arguments":%q}}`, head, name, arguments)
	}
	const first, bare = `"index":0,"id":"a",`, `"index":0,`
	f := protocol.Serve(t)
	for name, c := range map[string]struct {
		entries []string
		want    string
	}{
		"sent whole again":            {[]string{entry(first, "x", `{"n"`), entry(bare, "", `:1}`), entry(bare, "", `{"n": 1}`)}, `x{"n":1}`},
		"sent whole again, with name": {[]string{entry(first, "x", `{"n"`), entry(bare, "", `:1}`), entry(first, "x", `{"n": 1}`)}, `x{"n":1}`},
		"named again at the end":      {[]string{entry(first, "x", `{"n":1}`), entry(first, "x", ``)}, `x{"n":1}`},
		"an empty object first":       {[]string{entry(first, "x", `{}`), entry(bare, "", `{"n"`), entry(bare, "", `:1}`)}, `x{"n":1}`},
		"an empty object last":        {[]string{entry(first, "x", `{"n":1}`), entry(bare, "", `{}`)}, `x{"n":1}`},
		"null":                        {[]string{entry(first, "x", `null`)}, `x{}`},
		"a name in pieces":            {[]string{entry(first, "read", ``), entry(bare, "_file", `{}`)}, `read_file{}`},
		"a name after the arguments":  {[]string{entry(first, "", `{"n":1}`), entry(bare, "x", ``)}, `x{"n":1}`},
		"an index for each chunk":     {[]string{entry(first, "x", `{"n"`), entry(`"index":1,`, "", `:1}`)}, `x{"n":1}`},
		"a blank entry":               {[]string{entry(first, "x", `{}`), `{"index":1}`}, `x{}`},
		"twins with their own ids":    {[]string{entry(first, "x", `{}`), entry(`"id":"b",`, "x", `{}`)}, `x{} x{}`},
		"twins in one chunk":          {[]string{entry("", "x", `{}`) + "," + entry("", "x", `{}`)}, `x{} x{}`},
		"a broken call stays broken":  {[]string{entry(first, "x", `{"n":1`), entry(`"id":"b",`, "x", `{"n":2}`)}, `x{"n":1 x{"n":2}`},
		"two objects stay two":        {[]string{entry(first, "x", `{"n":1}{"n":2}`)}, `x{"n":1}{"n":2}`},
		"turns under one index": {
			[]string{entry(first, "x", `{"n"`), entry(bare+`"id":"b",`, "y", `{"n"`), entry(first, "", `:1}`), entry(bare+`"id":"b",`, "", `:2}`)},
			`x{"n":1} y{"n":2}`,
		},
	} {
		if got := strings.Join(readCalls(t, f, c.entries), " "); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
