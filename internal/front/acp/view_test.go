package acp

import (
	"slices"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/dev/feedtest"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

func TestCallsOfTwoStepsStayApart(t *testing.T) {
	titles := map[string]string{}
	var ended []string
	v := &view{calls: map[string]*call{}, send: func(update sdk.SessionUpdate) {
		var sent struct {
			ID     string `json:"toolCallId"`
			Title  string `json:"title"`
			Status string `json:"status"`
		}
		text, _ := jsonx.Marshal(update)
		if err := jsonx.Unmarshal(text, &sent); err != nil {
			t.Error(err)
		}
		switch sent.Status {
		case "pending":
			titles[sent.ID] = sent.Title
		case "completed", "failed":
			ended = append(ended, titles[sent.ID]+" "+sent.Status)
		}
	}}
	// Both are asked about before either has an event.
	v.question(journal.Question{StepID: "1.2", Tool: "bash", Args: []byte(`{"command":"make b"}`)})
	v.question(journal.Question{StepID: "1.1", Tool: "bash", Args: []byte(`{"command":"make a"}`)})
	feedtest.TwoCommands(v.event, v.delta)
	v.close()
	if want := []string{"bash make a completed", "bash make b failed"}; !slices.Equal(ended, want) {
		t.Errorf("got %q", ended)
	}
}
