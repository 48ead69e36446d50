package runs

import (
	"context"

	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/journal"
)

// Shelf is [Catalog].
type Shelf = Catalog

// List is [Catalog.Summaries].
func (c Catalog) List(everywhere bool) ([]journal.Summary, error) {
	return c.Summaries(context.Background(), everywhere)
}

// Find is [Catalog.Locate].
func (c Catalog) Find(ref string) (string, error) {
	run, err := c.Locate(context.Background(), ref)
	return run.Path, err
}

// Here is [Catalog.StartedHere].
func (c Catalog) Here() ([]journal.Summary, error) { return c.StartedHere(context.Background()) }

// Everyones is [Catalog.All].
func (c Catalog) Everyones() []journal.Summary { return c.All(context.Background()) }

// Paths is [Catalog.Journals].
func (c Catalog) Paths(bool) []string {
	paths, _ := c.Journals(context.Background())
	return paths
}

// Evaluated is part of [Catalog.Journals].
func (Catalog) Evaluated() []string { return nil }

// SameFolder is [realpath.Same].
func SameFolder(a, b string) bool { return realpath.Same(a, b) }
