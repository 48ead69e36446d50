package runs_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/session/runs"
)

func TestAnAddressIsShownWithoutItsPassword(t *testing.T) {
	t.Setenv("PGPASSWORD", "")
	for _, c := range []struct {
		url, shown string
		secrets    []string
	}{
		{"postgres://app:postgres@db/app", "postgres://app@db/app", []string{"app:postgres@"}},
		{"POSTGRESQL://app:long%2Fenough-pw@db:5433/app?sslmode=require", "postgresql://app@db:5433/app?sslmode=require", []string{"app:long%2Fenough-pw@", "long/enough-pw"}},
		{"postgres://db/app?password=short&options=-c%20a%3Db", "postgres://db/app?options=-c%20a%3Db", []string{"password=short"}},
		{"postgres://app:short@a:5432,b:5432/app", "postgres://app@a:5432,b:5432/app", []string{"app:short@"}},
		{"postgres:///app?host=/run/postgresql", "postgres:///app?host=/run/postgresql", nil},
	} {
		got, err := runs.ParseAddress(c.url)
		if !runs.IsDatabase(c.url) || err != nil || got.Shown != c.shown || !slices.Equal(got.Secrets, c.secrets) {
			t.Errorf("%s gave %q, %v", c.url, got, err)
		}
	}
}

func TestAMistypedAddressIsRefusedUnquoted(t *testing.T) {
	for _, url := range []string{
		"postgres://app:1/hunter2@db/app", "postgres://app:1?hunter2@db/app", "postgres://app:1#hunter2@db/app", "postgres://app:%hunter2@db/app",
		"postgres:/app:hunter2@db/app", "postgres//app:hunter2@db/app", "postgres:app:hunter2@db", "postgress://app:hunter2@db", "host=db password=hunter2",
	} {
		if _, err := runs.ParseAddress(url); !runs.IsDatabase(url) || err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", url, err)
		}
	}
	for _, folder := range []string{"postgres", "postgres-runs/12:00", "runs/postgres:1"} {
		if runs.IsDatabase(folder) {
			t.Errorf("%s is a folder", folder)
		}
	}
}
