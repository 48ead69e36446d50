package service

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// A payment is a choice at the top of a schema, where services are the strictest.
type payment struct {
	astralis.OneOf
	Cash     *struct{} `json:"cash,omitempty"`
	Transfer *struct {
		Amount json.Number    `json:"amount"`
		Due    *astralis.Date `json:"due"`
	} `json:"transfer,omitempty"`
}

func TestAChoiceWithAnExactNumberReachesEveryService(t *testing.T) {
	const want = `{"transfer":{"amount":90071992547409931.10,"due":"2027-03-01"}}`
	const boxed = `{"value":` + want + `}`
	for _, s := range services {
		var ran payment
		pay := tool.Func("pay", "", func(_ context.Context, p payment) (string, error) { ran = p; return "Paid.", nil })
		adapter := s.serve(t, func(r *request) (reply, int) {
			made := len(r.all(call))
			if made >= len(r.tools) { // the answer is asked for by a response format
				return justSaying(boxed)(r)
			}
			next := model.Block{Type: model.ToolCall, ID: "1", Name: r.tools[made].name, Arguments: []string{want, boxed}[made]}
			return reply{content: model.Content{next}}, http.StatusOK
		})
		answer, err := inRun(t.Context(), astralis.Options{Provider: adapter, RunsDir: t.TempDir()}, func(ctx context.Context) (payment, error) {
			return astralis.Agent[payment](ctx, "agent", astralis.Ask{Prompt: "Pay."}, astralis.Loop{Tools: newSet(t, pay), MaxTurns: 2})
		})
		got, _ := json.Marshal([]payment{ran, answer})
		if err != nil || string(got) != "["+want+","+want+"]" {
			t.Errorf("%s: the arguments and the answer are %s, %v", s.name(), got, err)
		}
	}
}
