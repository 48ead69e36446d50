package main

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/model"
)

var (
	question   = Input{"Is 7 prime?"}
	maybe, yes = astralistest.Answer(Answer{"maybe"}), astralistest.Answer(Answer{"yes"})
)

func TestTheNextAttemptIsToldWhatWasWrong(t *testing.T) {
	scripted := &astralistest.Model{Script: astralistest.Script{"attempt-1": {maybe}, "attempt-2": {yes}}}
	result, err := workflow.Run(t.Context(), question, astralis.Options{Provider: scripted, RunsDir: t.TempDir()})
	if err != nil || result.Output != (Output{"yes", 2}) {
		t.Fatal(result.Output, err)
	}
	if prompt := scripted.Requests()[1].Messages[0].Content.Text(); !strings.Contains(prompt, "maybe") {
		t.Errorf("the second prompt is %q", prompt)
	}
}

func TestItGivesUp(t *testing.T) {
	result, err := workflow.Run(t.Context(), question, astralistest.Options(t, astralistest.Script{"*": {maybe}}))
	if _, ok := errors.AsType[*astralis.SchemaValidationError](err); !ok || result.Spend.Calls != maxAttempts {
		t.Error(result.Spend, err)
	}
}

func TestARateLimitIsLeftToTheRetriesOption(t *testing.T) {
	script := astralistest.Script{"attempt-1": {astralistest.Fail(&model.Error{Kind: model.RateLimit, RetryAfter: time.Millisecond}), yes}}
	result, err := workflow.Run(t.Context(), question, astralistest.Options(t, script))
	if _, ok := errors.AsType[*astralis.GatewayError](err); !ok || result.Spend.Calls != 1 {
		t.Error("with no retries:", result.Spend, err)
	}
	opts := astralistest.Options(t, script)
	opts.Retries = 2
	if result, err = workflow.Run(t.Context(), question, opts); err != nil || result.Output != (Output{"yes", 1}) {
		t.Error("with retries:", result.Output, err)
	}
}
