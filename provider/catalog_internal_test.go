package provider

import (
	"testing"

	"github.com/astralis-go/astralis/internal/catalog"
)

// Package config tells a built-in provider by its being in the catalog.
func TestTheCatalogHasEachBuiltinAndItsDefaultModel(t *testing.T) {
	known := catalog.Embedded()
	count := 0
	for _, b := range builtins() {
		count += len(known.Models(b.name))
		if !known.Has(b.name) {
			t.Errorf("it lacks %s", b.name)
		}
		if m, ok := known.Find(b.name, b.choice); b.choice != "" && (!ok || m.API == "") {
			t.Errorf("its main source lacks %s/%s", b.name, b.choice)
		}
	}
	if all := known.Edition().Models; count != all {
		t.Errorf("only %d of its %d models are of built-in providers", count, all)
	}
}
