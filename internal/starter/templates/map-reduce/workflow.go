// This workflow digests each of several documents, and merges the digests.
package main

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/astralis-go/astralis"
)

// concurrency is how many documents are with the model at once.
const concurrency = 2

type Input struct {
	Documents []string `json:"documents" jsonschema:"minItems=1,minLength=1"`
}

type Output struct {
	Count    int    `json:"count"`
	Overview string `json:"overview"`
}

type Digest struct {
	Title     string   `json:"title"`
	KeyPoints []string `json:"keyPoints" jsonschema:"maxItems=5"`
}

type Merged struct {
	Overview string `json:"overview"`
}

var workflow = astralis.Define("map-reduce", func(ctx context.Context, in Input) (Output, error) {
	// The digests come back in the order of the documents, whichever ends first.
	digests, err := astralis.Fanout(ctx, "digest-each", in.Documents, concurrency, digest)
	if err != nil {
		return Output{}, err
	}
	all, err := json.MarshalIndent(digests, "", "  ")
	if err != nil {
		return Output{}, err
	}
	merged, err := astralis.Infer[Merged](ctx, "merge", astralis.Ask{
		Prompt: "Each of these notes describes one document. Describe the whole collection in a paragraph.\n\n" + string(all),
	})
	return Output{Count: len(digests), Overview: merged.Overview}, err
})

func digest(ctx context.Context, document string, index int) (Digest, error) {
	return astralis.Infer[Digest](ctx, fmt.Sprintf("digest-%d", index), astralis.Ask{
		Prompt: "Name this text in a few words, and pick up to five things that a reader should remember.\n\n" + document,
	})
}

func main() { astralis.Main(workflow) }
