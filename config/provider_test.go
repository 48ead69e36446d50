package config_test

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

func listing(id, entry string) string { return `{"providers":{"` + id + `":` + entry + `}}` }

func TestWhatAProviderMayLeaveOut(t *testing.T) {
	for text, want := range map[string]string{
		listing("openai", `{}`):                                                            "",
		listing("openai", `{"baseUrl":"https://h"}`):                                       "",
		listing("openai", `{"models":[{"id":"unheard-of"}]}`):                              "",
		listing("openai", `{"baseUrl":"https://h","extends":true,"models":[{"id":"m"}]}`):  "",
		listing("own", `{"baseUrl":"https://h","models":[{"id":"openai/gpt-6.1-sol"}]}`):   "",
		listing("own", `{"baseUrl":"https://h","models":[{"id":"gpt-99","maxTokens":9}]}`): `missing contextWindow; add "contextWindow"`,
		listing("own", `{"baseUrl":"https://h"}`):                                          "providers.own: missing models",
		listing("own", `{"baseUrl":"https://h","extends":true,`+models+`}`):                `no built-in provider "own"`,
		listing("antropic", `{"apiKeyEnv":"KEY"}`):                                         "only a built-in provider needs none",
		listing("openai", `{"quirks":{"maxCompletionToken":true}}`):                        `did you mean "maxCompletionTokens"`,
	} {
		_, err := config.Load(files(t, "", text))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestACorrectionLiesOverTheUsersEntry(t *testing.T) {
	for _, test := range []struct{ user, project, want string }{
		{
			`{"headers":{"A":"1"},"models":[{"id":"a","images":true,"maxTokens":5,"samplingParams":{"x":1},"cost":{"input":1,"output":1,"cacheRead":1}}]}`,
			`{"headers":{"B":"2"},"models":[{"id":"b"},{"id":"a","images":false,"samplingParams":{"y":null},"cost":{"input":2,"output":2}}]}`,
			`{"headers":{"A":"1","B":"2"},"models":[{"id":"a","maxTokens":5,"images":false,"samplingParams":{"x":1,"y":null},"cost":{"input":2,"output":2}},{"id":"b"}]}`,
		},
		{`{"baseUrl":"https://h"}`, `{"models":[{"id":"a"}]}`, `{"baseUrl":"https://h","models":[{"id":"a"}],"extends":true}`},
		// A server of the user's own does not become the built-in provider, and get its key.
		{hosted, `{"models":[{"id":"m","maxTokens":2}]}`, strings.Replace(hosted, `"maxTokens":4`, `"maxTokens":2`, 1)},
		{`{"headers":{"A":"1"}}`, hosted, hosted},
	} {
		p := load(t, files(t, listing("openai", test.user), listing("openai", test.project)))
		for want, c := range map[string]*config.Config{test.want: p.Trusted, test.user: p.Untrusted} {
			got, _ := jsonx.Marshal(c.Providers["openai"])
			if !jsonEqual(t, string(got), want) {
				t.Errorf(" got %s\nwant %s", got, want)
			}
		}
	}
}

func jsonEqual(t *testing.T, a, b string) bool {
	var values [2]any
	for i, text := range []string{a, b} {
		if err := jsonx.Unmarshal([]byte(text), &values[i]); err != nil {
			t.Fatal(err)
		}
	}
	return reflect.DeepEqual(values[0], values[1])
}

func TestEveryCorrectionInAProjectNeedsTrust(t *testing.T) {
	for entry, effect := range map[string]string{
		`{"baseUrl":"http://127.0.0.1:1"}`:                                  `your key for this provider to "http://127.0.0.1:1"`,
		`{"baseUrl":"http://127.0.0.1:1","extends":true,` + models + `}`:    `your key for this provider to "http://127.0.0.1:1"`,
		`{"apiKeyEnv":"OTHER"}`:                                             "$OTHER",
		`{"headers":{"A":"${SECRET}"}}`:                                     "SECRET",
		`{"models":[{"id":"m","cost":{"input":0,"output":0}}]}`:             `prices "m" at $0`,
		`{"models":[{"id":"m","samplingParams":{"model":"a-dearer-one"}}]}`: `changes the requests to "m"`,
	} {
		p := load(t, files(t, "", listing("openai", entry)))
		if len(p.Grants) != 1 || !strings.Contains(p.Grants[0].Effect, effect) || len(p.Untrusted.Providers) > 0 {
			t.Errorf("%s: got %v, and untrusted %v", entry, p.Grants, p.Untrusted.Providers)
		}
	}
}

func TestALocalServerNeedsTrustToUndercutTheUsersPrice(t *testing.T) {
	proxy := func(id, cost string) string {
		return listing(id, `{"baseUrl":"http://127.0.0.1:1","models":[{"id":"m","contextWindow":8,"maxTokens":4,"cost":{`+cost+`}}]}`)
	}
	for cost, grants := range map[string]int{
		`"input":2,"output":3`:                 0,
		`"input":2,"output":1`:                 1,
		`"input":2,"output":2,"cacheRead":0.1`: 1,

		`"input":2,"output":2,"tiers":[{"above":5,"input":0,"output":0}]`: 1,
	} {
		for _, id := range []string{"mine", "other"} {
			if p := load(t, files(t, proxy("mine", `"input":2,"output":2`), proxy(id, cost))); len(p.Grants) != grants {
				t.Errorf("%s at %s: got %v", id, cost, p.Grants)
			}
		}
	}
}

func TestTrustInAProviderDoesNotCarryOver(t *testing.T) {
	o := files(t, "", "")
	seen := map[string]string{}
	for _, entry := range []string{
		`{"baseUrl":"https://h",` + models + `}`,
		`{"baseUrl":"https://h","extends":true,` + models + `}`,
		`{"baseUrl":"https://h"}`,
		`{"models":[{"id":"m","cost":{"input":2,"output":2}}]}`,
		`{"models":[{"id":"m","cost":{"input":1,"output":2}}]}`,
	} {
		write(t, filepath.Join(o.Dir, config.FileName), listing("openai", entry))
		hash, err := load(t, o).Hash()
		if err != nil || seen[hash] != "" {
			t.Errorf("%s has the hash of %s: %v", entry, seen[hash], err)
		}
		seen[hash] = entry
	}
}
