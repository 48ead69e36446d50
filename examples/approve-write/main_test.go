package main

import (
	"context"
	"os"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
)

func says(yes bool) astralis.Approver {
	return func(_ context.Context, q astralis.Question) (astralis.Decision, error) {
		return astralis.Decision{Approved: yes && q.Details == "# Tides\n"}, nil
	}
}

func TestOnlyAnApprovedNoteInTheRightPlaceIsWritten(t *testing.T) {
	for name, c := range map[string]struct {
		approver   astralis.Approver
		file, want string
	}{
		"yes":                {says(true), "notes/tides.md", "# Tides\n"},
		"no":                 {says(false), "notes/tides.md", ""},
		"nobody to ask":      {nil, "notes/tides.md", ""},
		"outside the policy": {says(true), "README.md", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			opts := astralistest.Options(t, astralistest.Script{"draft": {astralistest.Text("# Tides\n")}})
			opts.Approver = c.approver
			_, err := workflow.Run(t.Context(), Input{"tides", c.file}, opts)
			if got, _ := os.ReadFile(c.file); string(got) != c.want || (err == nil) != (c.want != "") {
				t.Errorf("the file has %q, and the error is %v", got, err)
			}
		})
	}
}
