package main

import (
	"errors"
	"slices"
	"testing"

	"github.com/astralis-go/astralis/astralistest"
)

func TestOnlyUnfinishedItemsAreAskedAgain(t *testing.T) {
	input := Input{[]Item{{"a", "First."}, {"b", "Second."}, {"c", "Third."}}}
	failed, err := workflow.Run(t.Context(), input, astralistest.Options(t, astralistest.Script{
		"summarise-a": {astralistest.Text("before")},
		"summarise-b": {astralistest.Fail(errors.New("the server went away"))},
	}))
	if err == nil {
		t.Fatal("the first run did not fail")
	}

	opts := astralistest.Options(t, astralistest.Script{"*": {astralistest.Text("after")}})
	result, err := workflow.Resume(t.Context(), failed.Journal, opts)
	if err != nil || !slices.Equal(result.Output, []string{"before", "after", "after"}) {
		t.Error(result.Output, err)
	}
}
