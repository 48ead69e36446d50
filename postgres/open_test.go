package postgres_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/astralis-go/astralis/internal/dev/pgtest"
	"github.com/astralis-go/astralis/internal/dev/storetest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/postgres"
)

// together calls f as several replicas would that start at once.
func together(t *testing.T, f func() error) {
	var replicas sync.WaitGroup
	for range 4 {
		replicas.Go(func() {
			if err := f(); err != nil {
				t.Error(err)
			}
		})
	}
	replicas.Wait()
}

func TestReplicasCreateAndUpgradeTheTablesTogether(t *testing.T) {
	url := pgtest.URL(t)
	together(t, func() error {
		s, err := postgres.Open(t.Context(), url)
		if err == nil {
			s.Close()
		}
		return err
	})
	old := open(t, url)
	storetest.Submit(t, old, "run", journal.RunQueued{})

	pool, err := pgxpool.New(t.Context(), url)
	must(t, err)
	defer pool.Close()
	const later = `ALTER TABLE astralis_runs ADD later text;`
	mention(t, postgres.MigrateWith(t.Context(), pool, later+`SELECT 1/0`), "can't be brought to version 2")
	together(t, func() error { return postgres.MigrateWith(t.Context(), pool, later) })
	storetest.Takes(t, old, "", "run")
	_, err = postgres.Open(t.Context(), url)
	mention(t, err, "the tables have version 2, and this astralis knows up to 1: update astralis")
}

func TestAUserWhoMayOnlyRead(t *testing.T) {
	url := pgtest.URL(t)
	_, schema, _ := strings.Cut(url, "search_path=")
	pgtest.Exec(t, url, fmt.Sprintf(`CREATE ROLE %[1]s LOGIN PASSWORD '%s'; GRANT USAGE ON SCHEMA %[1]s TO %[1]s`, schema, pgtest.Password))
	reader := url + "&user=" + schema
	_, err := postgres.Open(t.Context(), reader)
	mention(t, err, "add search_path=SCHEMA")

	storetest.Submit(t, open(t, url), "run", journal.RunQueued{})
	pgtest.Exec(t, url, fmt.Sprintf(`GRANT SELECT ON ALL TABLES IN SCHEMA %[1]s TO %[1]s`, schema))
	s := open(t, reader)
	if status := statusOf(s, "run"); status != journal.StatusQueued {
		t.Errorf("the run is %q", status)
	}
	_, _, err = s.Open(t.Context(), "run")
	mention(t, err, "permission denied")
}

func TestThePasswordIsNeverShown(t *testing.T) {
	url := pgtest.URL(t)
	const password = pgtest.Password
	with := func(old, replacement string) string { return strings.Replace(url, old, replacement, 1) }
	for bad, want := range map[string]string{
		with(password, password+"x"):             "password authentication failed",
		with(password, "1/"+password):            "percent-encoded",
		with(password, "1?"+password):            "percent-encoded",
		with(password, "1#"+password):            "percent-encoded",
		with(password, "1@"+password):            "percent-encoded",
		with(password, "%"+password):             "percent-encoded",
		with("postgres://", "mysql://"):          "must look like",
		with("/postgres?", "/none?"):             `"none" does not exist`,
		with("sslmode=disable", "sslmode=maybe"): "sslmode is invalid",
		with("search_path=", "search_path=no"):   "add search_path=SCHEMA",
		url + "&lease=1ms":                       "at least 1s",
		url + "&pool_max_conns=many":             "pool_max_conns",
		url + "&password=%" + password:           "percent-encoded",
		"postgres://astralis:" + password:        "must look like",
		"password=" + password:                   "must look like",
	} {
		_, err := postgres.Open(t.Context(), bad)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), password) {
			t.Errorf("%s gives the error %v, want %q", bad, err, want)
		}
	}
	for i, good := range []string{with("postgres:", "PostgreSQL:"), with(":"+password, "") + "&password=" + password} {
		s := open(t, good)
		w := storetest.Start(t, s, fmt.Sprint(i))
		list, err := s.List(t.Context())
		must(t, err)
		shown := fmt.Sprintf("%v %+v %#v %s %+v", s, s, s, w.Path(), list)
		if strings.Contains(shown, password) || !strings.HasPrefix(w.Path(), "postgres://astralis@127.0.0.1:") {
			t.Errorf("%s is shown as %s", good, shown)
		}
	}
}
