// Catalog writes the catalog of models that is built into the binary, from the
// latest releases of its sources.
//
//	go generate ./internal/catalog
package main

import (
	"context"
	"log"
	"os"

	"github.com/astralis-go/astralis/internal/catalog/upstream"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: catalog FILE")
	}
	fetched, err := upstream.Fetch(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	if err := fetched.Write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
