package postgres_test

import (
	"testing"

	"github.com/astralis-go/astralis/internal/dev/pgtest"
	"github.com/astralis-go/astralis/internal/dev/storetest"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/postgres"
)

func TestConforms(t *testing.T) {
	storetest.RunServed(t, func(t *testing.T) (a, b store.Served) {
		url := pgtest.URL(t)
		return open(t, url), open(t, url)
	})
}

func open(t testing.TB, url string) *postgres.Store {
	t.Helper()
	s, err := postgres.Open(t.Context(), url)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
