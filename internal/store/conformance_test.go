package store_test

import (
	"testing"

	"github.com/astralis-go/astralis/internal/dev/storetest"
	"github.com/astralis-go/astralis/internal/store"
)

func TestDirConforms(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return store.Dir(t.TempDir()) })
}

func TestQueueConforms(t *testing.T) {
	storetest.RunServed(t, func(t *testing.T) (a, b store.Served) {
		dir := t.TempDir()
		return store.NewQueue(dir), store.NewQueue(dir)
	})
}
