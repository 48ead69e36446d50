package secrets_test

import (
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/agent/secrets"
)

func TestSecretsAreCurrentAtEachCall(t *testing.T) {
	dir := plant(t, t.TempDir(), map[string]string{
		".gitignore": "private\nnode_modules", ".git/config": "", ".env": "KEY=value-000",
		"apps/web/index.js": "", "apps/api/main.go": "", "private/a/b": "",
	})
	f := secrets.Find(dir+"/apps/web", nil, nil, dir)
	t.Cleanup(f.Close)
	if err := f.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	want := []string{"value-000"}
	change := func(name, form string) {
		t.Helper()
		value := fmt.Sprintf("value-%03d", len(want))
		want = append(want, value)
		plant(t, dir, map[string]string{name: expand(form, value), "node_modules/a/.env": "KEY=left-out-1"})
		f.BeforeCall("")
		if got := valuesOf(f); !slices.Equal(got, want) {
			t.Fatalf("after %s, got %q", name, got)
		}
	}
	for _, name := range []string{".env", ".env", "apps/web/.env", "apps/api/.env.local", "new/and/deep/.env", "new/and/deep/.env", "private/a/.env", "private/c/d/.env"} {
		change(name, "KEY=%s")
	}
	change(".git/config", "url = https://ada:%s@host.test")

	if err := os.RemoveAll(filepath.Join(dir, "new")); err != nil {
		t.Fatal(err)
	}
	f.Refresh()
	change("new/and/deep/.env", "KEY=%s")
}

func TestWhatTheModelWroteIsHiddenButNotUnmistakable(t *testing.T) {
	dir := plant(t, t.TempDir(), map[string]string{".env": "A_KEY=q7Lm2vXw9\nSORT_KEY=created_at\nEARLIER_KEY=m4Rt6uVb2\nDB_PASSWORD=12345678"})
	f := find(t, dir)
	f.NoteReply("echo z8Kn3wYx1 m4Rt6uVb2")
	f.NoteReply("ls")
	plant(t, dir, map[string]string{".env.local": "B_KEY=z8Kn3wYx1"})
	f.Refresh()
	if got := f.Unmistakable(); !slices.Equal(got, []string{"q7Lm2vXw9"}) {
		t.Errorf("got %q", got)
	}
	if got := f.Set().Text("z8Kn3wYx1"); got != "[redacted secret: B_KEY]" {
		t.Errorf("got %s", got)
	}
}

func TestAKeyInAVariableOfAnyNameIsNamedByIt(t *testing.T) {
	key := "sk-proj-" + rand.Text() + rand.Text()
	f := find(t, plant(t, t.TempDir(), map[string]string{".env": "OPENAI=" + key}))
	if got := f.Set().Text(key); got != "[redacted secret: OPENAI]" {
		t.Errorf("got %s", got)
	}
}

func TestAFileInUTF16IsHiddenAsItIsPrinted(t *testing.T) {
	wide := func(text string) string { return strings.Join(strings.Split(text, ""), "\x00") }
	file := "\xff\xfe" + wide("API_KEY=q7Lm2vXw9\n") + "\x00"
	got := find(t, plant(t, t.TempDir(), map[string]string{".env": file})).Set().Text(file)
	if want := strings.Replace(file, wide("q7Lm2vXw9"), "[redacted secret: API_KEY]", 1); got != want {
		t.Errorf("got %q", got)
	}
}

func TestLinesFromTheMiddleOfAPrivateKey(t *testing.T) {
	block := func(kind string) (text, line string) {
		data := make([]byte, 1200)
		_, _ = rand.Read(data)
		text = string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}))
		return text, strings.Split(text, "\n")[9]
	}
	dir := plant(t, t.TempDir(), map[string]string{".gitignore": "*.tfvars"})
	f := find(t, dir)
	for _, name := range []string{"deploy/config.yaml", "prod.tfvars"} {
		key, secret := block("PRIVATE KEY")
		certificate, public := block("CERTIFICATE")
		plant(t, dir, map[string]string{name: key + certificate})
		f.BeforeCall("")
		got := unnamed(f.Set().Text("10:" + secret + "\n" + secret[4:48] + "\n" + public))
		if got != "10:[redacted secret]\n[redacted secret]\n"+public {
			t.Errorf("%s gave %s", name, got)
		}
	}
}

// BenchmarkRefresh is what a command adds, in a tree with ten files to a folder.
func BenchmarkRefresh(b *testing.B) {
	for _, count := range []int{100, 100_000} {
		files := map[string]string{".env": "KEY=q7Lm2vXw9"}
		for i := range count {
			files[fmt.Sprintf("%d/%d/%d.go", i/1000, i/10%100, i%10)] = ""
		}
		f := find(b, plant(b, b.TempDir(), files))
		b.Run(fmt.Sprint(count, "-files"), func(b *testing.B) {
			for b.Loop() {
				f.Refresh()
			}
		})
	}
}
