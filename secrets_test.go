package astralis_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

func TestAWorkflowKeepsDataThatOnlyLooksLikeAKey(t *testing.T) {
	token := "ghp_" + rand.Text() + rand.Text()
	tools := allowAll(t, tool.Func("issue", "", func(context.Context, none) (string, error) { return token, nil }))
	w := define(func(ctx context.Context) (string, error) {
		result, err := astralis.Tool(ctx, tools, "issue", none{})
		if err != nil {
			return "", err
		}
		_, err = astralis.Agent[string](ctx, "agent", astralis.Ask{Prompt: "Issue one."}, astralis.Loop{Tools: tools, MaxTurns: 3})
		return result.Text, err
	})
	opts := scripted(script{"agent": {calls("issue", none{}), text("done")}})
	opts.Secrets = []string{secret}
	var d disk
	d.succeeds(t, w, opts, token)
	equal(t, strings.Contains(string(d.data), "redacted"), false)
}

func TestASecretInTheWorkingFolderDoesNotStopAReplay(t *testing.T) {
	opts := scripted(script{"say": {text("done")}})
	opts.Secrets = []string{"bookstore"}
	opts.Cwd = "/srv/bookstore"
	var d disk
	d.succeeds(t, define(func(ctx context.Context) (string, error) { return say(ctx, "say") }), opts, "done")
	equal(t, d.read(t).Start.Cwd, opts.Cwd)
}

// A finder knows of a secret that it does not list.
type finder struct {
	*astralistest.Model
	found string
}

func (f finder) Redactor() redact.Set { return redact.New(f.found) }

func TestAnErrorHidesTheSameSecretsLiveAndOnRecord(t *testing.T) {
	const found = "f0und-in-a-f1le"
	var seen []string
	w := define(func(ctx context.Context) (string, error) {
		_, err := astralis.Do(ctx, "run", func(context.Context) (none, error) { return none{}, errors.New(found + " " + secret) })
		seen = append(seen, err.Error())
		return "", errors.New("its own error has " + found)
	})
	var d disk
	opts := astralis.Options{Provider: finder{new(astralistest.Model), found}, Secrets: []string{secret}}
	for range 2 {
		equal(t, errOf(d.run(t, w, opts)) != nil, true)
	}
	equal(t, seen[0], seen[1])
	for _, hidden := range []string{found, secret} {
		equal(t, strings.Contains(seen[0]+string(d.data), hidden), false)
	}
}

func TestOnlyABuiltInToolKeepsASecretInItsPath(t *testing.T) {
	const secret = "hunter2-hunter2"
	dir := filepath.Join(t.TempDir(), secret)
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "a.txt"), []byte("a"), 0o600))
	builtIn, err := tool.NewSet(tool.Policy{"read": tool.PathRule{Root: filepath.Dir(dir), Allow: []string{"**"}}}, tool.Read())
	must(t, err)
	namesake := tool.Tool{Name: "read", Parameters: tool.Read().Parameters, Run: func(context.Context, tool.Call) (tool.Result, error) {
		return tool.Result{Details: []byte(`{"path":"` + secret + `"}`)}, nil
	}}
	for tools, kept := range map[*tool.Set]bool{builtIn: true, allowAll(t, namesake): false} {
		var d disk
		_, err := d.run(t, define(func(ctx context.Context) (string, error) {
			_, err := astralis.Tool(ctx, tools, "read", map[string]string{"path": secret + "/a.txt"})
			return "", err
		}), astralis.Options{Secrets: []string{secret}})
		must(t, err)
		result, err := journal.Decode[journal.ToolResult](d.read(t).Step("1").Actions[0].End)
		must(t, err)
		equal(t, strings.Contains(string(result.Details), secret), kept)
	}
}

func TestTheErrorOnATornLineIsStoredWithoutFoundSecrets(t *testing.T) {
	const found = "f0und-in-a-f1le"
	w := define(func(context.Context) (string, error) { return "", errors.New("it read " + found) })
	opts := astralis.Options{Provider: finder{new(astralistest.Model), found}}
	var d disk
	_, _ = d.run(t, w, opts)
	d.data = d.data[:bytes.LastIndex(d.data, []byte("run_error"))]
	_, _ = d.run(t, w, opts)
	equal(t, payloads[journal.RunResumed](t, &d)[0].TornError.Error, "it read "+redact.Marker)
	equal(t, bytes.Contains(d.data, []byte(found)), false)
}

func TestARecordedEventIsRedactedAndObserved(t *testing.T) {
	var observed []string
	var d disk
	w := define(func(ctx context.Context) (string, error) { return "ok", astralis.Record(ctx, noted{secret}) })
	d.succeeds(t, w, astralis.Options{Secrets: []string{secret}, OnEvent: func(e journal.Event) {
		if e.Type == "noted" {
			observed = append(observed, string(e.Data))
		}
	}}, "ok")
	equal(t, payloads[noted](t, &d), []noted{{redact.Marker}})
	equal(t, observed, []string{`{"Note":"` + redact.Marker + `"}`})
}
