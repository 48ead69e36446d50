package secrets_test

import (
	"strings"
	"testing"
)

func TestAValueThatTheProjectUsesAsANameStaysReadable(t *testing.T) {
	for _, c := range []struct{ variable, value, file, text string }{
		{"POSTGRES_PASSWORD", "bookstore", "bookstore/models.py", ""},
		{"POSTGRES_PASSWORD", "shop2026", "src/shop2026_api/app.py", ""},
		{"PROJECT_KEY", "k8s-e2e-tests", "k8s-e2e-tests/main.go", ""},
		{"DB_PASSWORD", "bücherei", "app.py", "import %s"},
		{"MYSQL_PASSWORD", "wordpress", "compose.yaml", "image: %s:6"},
		{"RABBITMQ_DEFAULT_PASS", "rabbitmq", "Dockerfile", "FROM %s"},
		{"SORT_KEY", "created_at", "db/schema.sql", "%s timestamp"},
		{"PARTITION_KEY", "customer_id", "app.py", `row["%s"]`},
		{"CACHE_KEY", "lastModifiedAt", "app.ts", "row.%s"},
		{"SESSION_KEY", "oauth2_session", "app.rb", "cookies[:%s]"},
	} {
		assignment := c.variable + "=" + c.value
		f := find(t, plant(t, t.TempDir(), map[string]string{".env": assignment, c.file: expand(c.text, c.value)}))
		got := f.Set().Text(assignment + " in " + c.value + "/")
		if want := c.variable + "=[redacted secret: " + c.variable + "] in " + c.value + "/"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestACommonplaceValueIsHiddenOnlyBesideItsName(t *testing.T) {
	const code = `hex = "0123456789abcdefghij"; day = 86400000; get("http://localhost:8080/api", "https://id.test/shop")`
	for _, assignment := range []string{"DB_PASSWORD=12345678", "API_KEY=abcdefgh", "TOKEN_EXPIRES_IN=86400000", "TOKEN_SERVER=http://localhost:8080"} {
		f := find(t, plant(t, t.TempDir(), map[string]string{".env": assignment + "\nTOKEN_ISSUER=https://id.test/shop"}))
		name, _, _ := strings.Cut(assignment, "=")
		if got := unnamed(f.Set().Text(assignment + "\n" + code)); got != name+"=[redacted secret]\n"+code {
			t.Errorf("%s gave %s", assignment, got)
		}
	}
}

func TestASecretThatWasPastedStaysHidden(t *testing.T) {
	for _, c := range []struct{ value, file, text string }{
		{"q7Lm2vXw9ZpR", "app.py", `connect("%s")`},
		{"3f786850e387550f", "app.py", `connect("%s")`},
		{"qwazkepixuvbojyk", "app.py", `connect("%s")`},
		{"aBcDeFgHiJkL", "app.py", `connect("%s")`},
		{"hunter2hunter2", "app.py", `connect("%s")`},
		{"Summer2026", "app.py", `connect("%s")`},
		{"correct-horse-battery-staple", "app.py", `connect("%s")`},
		{"sunflower", "app.py", "pass"},
		{"sunflower", "settings.py", `DATABASES = {"PASSWORD": "%s"}`},
		{"sunflower", "compose.yaml", "url: postgres://app:%s@db"},
		{"sunflower", "notes.txt", "it is %s"},
		{"sunflower", "out", "%s"},
		{"sunflower", "ignored/app.py", "%s"},
		{"sunflower", "node_modules/sunflower/index.js", "%s"},
		{"sunflower", "api/.env", "DB_NAME=%s"},
	} {
		files := map[string]string{".gitignore": "ignored", ".env": "DB_PASSWORD=" + c.value, c.file: expand(c.text, c.value)}
		if got := find(t, plant(t, t.TempDir(), files)).Set().Text(c.value); got != "[redacted secret: DB_PASSWORD]" {
			t.Errorf("%s in %s gave %s", c.value, c.file, got)
		}
	}
}

func TestAValueBecomesANameOnceTheProjectUsesIt(t *testing.T) {
	dir := plant(t, t.TempDir(), map[string]string{".env": "DATABASE_URL=postgres://app:bookstore@db"})
	f := find(t, dir)
	const text = "app:bookstore@db/bookstore"
	if got := f.Set().Text(text); got != "app:[redacted secret: DATABASE_URL]@db/[redacted secret: DATABASE_URL]" {
		t.Errorf("at first, got %s", got)
	}
	plant(t, dir, map[string]string{"bookstore/models.py": ""})
	f.BeforeCall("")
	if got := f.Set().Text(text); got != "app:[redacted secret: DATABASE_URL]@db/bookstore" {
		t.Errorf("then, got %s", got)
	}
}

func expand(form, value string) string { return strings.ReplaceAll(form, "%s", value) }
