package main

import (
	"errors"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
)

func judged(first, second astralistest.Reply) astralistest.Script {
	return astralistest.Script{
		"write-0": {astralistest.Text("Sales fell.")}, "check-0": {first},
		"write-1": {astralistest.Text("Sales rose.")}, "check-1": {second},
	}
}

var (
	input = Input{"Sales rose by a tenth in May."}
	pass  = astralistest.Answer(map[string]any{"verdict": "pass", "findings": []string{}})
	fail  = astralistest.Answer(map[string]any{"verdict": "fail", "findings": []string{"The source says otherwise."}})
)

func TestARefutedSummaryGoesToTheNextWriter(t *testing.T) {
	if got := astralistest.Run(t, workflow, input, judged(fail, pass)); got != (Output{"Sales rose.", writers[1]}) {
		t.Errorf("got %+v", got)
	}
}

func TestItFailsWhenAllAreRefuted(t *testing.T) {
	_, err := workflow.Run(t.Context(), input, astralistest.Options(t, judged(fail, fail)))
	if _, ok := errors.AsType[*astralis.VerificationFailedError](err); !ok {
		t.Error(err)
	}
}

func TestAJudgeThatIsDownIsNotAVerdict(t *testing.T) {
	result, err := workflow.Run(t.Context(), input, astralistest.Options(t, judged(astralistest.Fail(errors.New("down")), pass)))
	if err == nil || result.Spend.Calls != 2 {
		t.Error(result.Spend, err)
	}
}
