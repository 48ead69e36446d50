package redact_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/text/redact"
)

func always() bool { return true }

var words = []redact.Secret{
	{Value: "bookstore", Name: "POSTGRES_PASSWORD", Label: "password", IsWord: always},
	{Value: "created_at", Name: "SORT_KEY", Label: "SORT_KEY", IsWord: always},
}

// In each text, what lies between « and » must be redacted, and nothing else.
func TestAWordIsHiddenOnlyBesideItsLabel(t *testing.T) {
	for _, text := range []string{
		"POSTGRES_DB=bookstore\nPOSTGRES_PASSWORD=«bookstore»\nbookstore/models.py",
		`declare -x POSTGRES_PASSWORD="«bookstore»"`,
		"  POSTGRES_PASSWORD:   '«bookstore»'",
		`{"POSTGRES_PASSWORD": "«bookstore»", "db": "bookstore"}`,
		`"{\"POSTGRES_PASSWORD\":\"«bookstore»\"}"`,
		"- name: POSTGRES_PASSWORD\n  value: «bookstore»",
		"ENV POSTGRES_PASSWORD «bookstore»",
		"${POSTGRES_PASSWORD:-«bookstore»}",
		`os.getenv("POSTGRES_PASSWORD", "«bookstore»")`,
		"postgres://bookstore:«bookstore»@db/bookstore",
		"dbname=bookstore password=«bookstore»",
		"POSTGRES_PASSWORD=\nbookstore",
		"password = bookstore_password",
		"SORT_KEY=«created_at»\nsorted(sort_key='created_at')\nORDER BY created_at",
	} {
		plain := strings.NewReplacer("«", "", "»", "").Replace(text)
		want := strings.NewReplacer("«bookstore»", "[redacted secret: POSTGRES_PASSWORD]", "«created_at»", "[redacted secret: SORT_KEY]").Replace(text)
		if got := byShape(words...).Text(plain); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAMemberOfAnObjectIsALabel(t *testing.T) {
	got, _ := byShape(words...).JSON([]byte(`{"env":{"SORT_KEY":"created_at"},"column":"created_at"}`))
	if want := `{"env":{"SORT_KEY":"[redacted secret: SORT_KEY]"},"column":"created_at"}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestAMarkerIsNotRedactedAgain(t *testing.T) {
	set := byShape(redact.Secret{Value: "redacted"}, redact.Secret{Value: "shop_token", Name: "my_shop_token"})
	once := set.Text("redacted shop_token [redacted secret: shop_token]")
	if !strings.HasPrefix(once, "[redacted secret] [redacted secret: my_shop_token] [[") || set.Text(once) != once {
		t.Errorf("got %s, and then %s", once, set.Text(once))
	}
}

func TestMarkersOldAndNew(t *testing.T) {
	named := byShape(redact.Secret{Value: "q7Lm2vXw9", Name: `a["b"]_é`}).Text("q7Lm2vXw9")
	text := "[redacted secret] and " + named + ", not [redacted] or [redacted secrets]"
	if got := redact.Markers(text); !slices.Equal(got, []string{"[redacted secret]", "[redacted secret: ab_]"}) {
		t.Errorf("got %q", got)
	}
	for original, want := range map[string]bool{
		"one and two, not [redacted] or [redacted secrets]":           true,
		"one and " + named + ", not [redacted] or [redacted secrets]": true,
		"one or two, not [redacted] or [redacted secrets]":            false,
	} {
		if redact.Matches(text, original) != want {
			t.Errorf("%s did not give %v", original, want)
		}
	}
}
