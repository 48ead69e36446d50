package mention_test

import (
	"fmt"
	"math/rand"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/quick"

	"github.com/astralis-go/astralis/internal/text/mention"
)

func TestIn(t *testing.T) {
	exists := func(path string) bool { return slices.Contains([]string{"a.go", "odd.", "b c", "x:1"}, path) }
	for message, want := range map[string]string{
		"see @a.go, (@a.go) and @a.go's end":  "[a.go a.go a.go]",
		"@odd. @x:1":                          "[odd. x:1]",
		`@"b c" @'b c' @b\ c`:                 "[b c b c b c]",
		"@a.go:3 @a.go#L3-L9. @a.go#L3:9":     "[a.go:3-3 a.go:3-9 a.go:3-9]",
		"me@a.go, `@a.go`, @ and @\"\" alone": "[]",
	} {
		if got := fmt.Sprint(mention.In(message, exists)); got != want {
			t.Errorf("%s has %s, want %s", message, got, want)
		}
	}
}

func TestAnyPathIsReadAsItWasWritten(t *testing.T) {
	parts := []string{"a", " ", `"`, "'", `\`, "\n", "\u202f", ".", ":1", "@", "é", "\xff"}
	same := func(picks []uint8) bool {
		path := ""
		for _, pick := range append(picks[:min(len(picks), 4)], 0) {
			path += parts[int(pick)%len(parts)]
		}
		found := mention.In("see "+mention.Of(path)+" now", func(p string) bool { return p == path })
		return len(found) == 1 && found[0].Path == path
	}
	if err := quick.Check(same, &quick.Config{MaxCount: 1000, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestDropped(t *testing.T) {
	path := filepath.Join(t.TempDir(), "it's 1\u202fPM.PNG")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	one := mention.Of(path)
	backslashed := strings.NewReplacer(" ", `\ `, "'", `\'`).Replace(path)
	address := (&url.URL{Scheme: "file", Path: path}).String()
	for _, c := range [][2]string{
		{path, one},
		{backslashed + " ", one},
		{"'" + strings.ReplaceAll(path, "'", `'\''`) + "'", one},
		{`"` + path + `"`, one},
		{address + "\r\n" + backslashed, one + " " + one},
		{"see " + backslashed, ""},
		{path + ".png", ""},
		{filepath.Dir(path), ""},
	} {
		if got := mention.Dropped(c[0]); got != c[1] {
			t.Errorf("%s gives %s, want %s", strconv.Quote(c[0]), got, c[1])
		}
	}
}
