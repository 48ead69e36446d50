package textdiff_test

import (
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/text/textdiff"
	"github.com/astralis-go/astralis/model"
)

func TestDifferences(t *testing.T) {
	asking := func(id, prompt string) *model.Request {
		return &model.Request{Messages: []model.Message{{Role: model.RoleUser, CallID: id, Content: model.TextContent(prompt)}}}
	}
	for want, got := range map[string]string{
		"@@ -1,2 +1,2 @@\n a\n-b\n+c":  textdiff.Text("a\nb", "a\nc"),
		"-  \"b\": 2\n+  \"b\": 3\n }": textdiff.JSON([]byte(`{"a":1,"b":2}`), []byte(`{"a":1,"b":3}`)),
		"-{not\n+{JSON":                textdiff.JSON([]byte(`{not`), []byte(`{JSON`)),
		" [user]\n-one\n+two":          textdiff.Requests(asking("", "one"), asking("", "two")),
		"such as an id)":               textdiff.Requests(asking("1", "one"), asking("2", "one")),
		"+x\n… 142 more lines":         textdiff.Text("", strings.Repeat("x\n", 200)),
	} {
		if !strings.HasSuffix(got, want) {
			t.Errorf("got\n%s\nwant it to end with\n%s", got, want)
		}
	}
	if got := textdiff.Text("same", "same"); got != "" {
		t.Errorf("equal texts give %q", got)
	}
}
