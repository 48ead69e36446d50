package astralis_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
)

type Recipe struct {
	Title string   `json:"title"`
	Steps []string `json:"steps" jsonschema:"minItems=1"`
}

// cook runs a step whose first answer has to be repaired.
func cook(opts astralis.Options) {
	opts.RunsDir, _ = os.MkdirTemp("", "runs")
	defer os.RemoveAll(opts.RunsDir)
	opts.Provider = &astralistest.Model{Script: astralistest.Script{"recipe": {
		astralistest.Answer(Recipe{Title: "Tea"}),
		astralistest.Answer(Recipe{Title: "Tea", Steps: []string{"Boil", "Steep"}}),
	}}}
	w := astralis.Define("cook", func(ctx context.Context, dish string) (Recipe, error) {
		return astralis.Infer[Recipe](ctx, "recipe", astralis.Ask{Prompt: "How do I make " + dish + "?", Repairs: 1})
	})
	if _, err := w.Run(context.Background(), "tea", opts); err != nil {
		log.Fatal(err)
	}
}

// A server can pass deltas on as they are. Its client drops a reply that is withdrawn.
func ExampleDelta() {
	client := json.NewEncoder(os.Stdout)
	cook(astralis.Options{OnDelta: func(d astralis.Delta) { _ = client.Encode(d) }})
	// Output:
	// {"stepId":"1","stepName":"recipe","reply":1,"kind":"answer","text":"{\"title\":\"Tea\",\"steps\":[]}"}
	// {"stepId":"1","stepName":"recipe","reply":1,"kind":"withdrawn","text":"","reason":"rejected"}
	// {"stepId":"1","stepName":"recipe","reply":2,"kind":"answer","text":"{\"title\":\"Tea\",\"steps\":[\"Boil\",\"Steep\"]}"}
}

func ExamplePartial() {
	var recipe astralis.Partial[Recipe]
	show := func(d astralis.Delta) {
		if d.StepName == "recipe" && recipe.Add(d) {
			fmt.Printf("%q\n", recipe.Value())
		}
	}
	cook(astralis.Options{OnDelta: show})
	// Output:
	// {"Tea" []}
	// {"" []}
	// {"Tea" ["Boil" "Steep"]}
}
