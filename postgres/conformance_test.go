package postgres_test

import (
	"testing"

	"github.com/astralis-go/astralis/internal/dev/pgtest"
	"github.com/astralis-go/astralis/internal/dev/storetest"
	"github.com/astralis-go/astralis/internal/store"
)

func TestConforms(t *testing.T) {
	storetest.RunServed(t, func(t *testing.T) (a, b store.Served) {
		url := pgtest.URL(t)
		return open(t, url), open(t, url)
	})
}
