package sdk_test

import (
	"testing"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	r "github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"
)

// OpenAI's SDK must write the request that we do, and read the fake's reply as we do.
func TestOpenAIResponses(t *testing.T) {
	schema := parse(t, toolSchema)
	text := param.NewOpt[string]
	result := func(id, output string) r.ResponseInputItemUnionParam {
		return r.ResponseInputItemUnionParam{OfFunctionCallOutput: &r.ResponseInputItemFunctionCallOutputParam{
			CallID: text(id), Output: r.ResponseInputItemFunctionCallOutputOutputUnionParam{OfString: text(output)},
		}}
	}
	f := serve(t, "openairesponses", eventStream)
	service := r.NewResponseService(option.WithBaseURL(f.URL), option.WithAPIKey(apiKey))
	stream := service.NewStreaming(t.Context(), r.ResponseNewParams{
		Model:        "test-model",
		Instructions: text("the rules"),
		Input: r.ResponseNewParamsInputUnion{OfInputItemList: r.ResponseInputParam{
			{OfInputMessage: &r.ResponseInputItemMessageParam{Type: "message", Role: "user", Content: r.ResponseInputMessageContentListParam{
				{OfInputText: &r.ResponseInputTextParam{Text: "the task"}},
				{OfInputImage: &r.ResponseInputImageParam{ImageURL: text("data:image/png;base64,cG5n"), Detail: r.ResponseInputImageDetailAuto}},
			}}},
			{OfReasoning: &r.ResponseReasoningItemParam{ID: "rs_0", EncryptedContent: text(signature), Summary: []r.ResponseReasoningItemSummaryParam{{Text: "a private thought"}}}},
			{OfOutputMessage: &r.ResponseOutputMessageParam{ID: "msg_1", Status: "completed", Phase: r.ResponseOutputMessagePhaseCommentary, Content: []r.ResponseOutputMessageContentUnionParam{
				{OfOutputText: &r.ResponseOutputTextParam{Text: "Let me look.", Annotations: []r.ResponseOutputTextAnnotationUnionParam{}}},
			}}},
			{OfFunctionCall: &r.ResponseFunctionToolCallParam{ID: text("fc_2"), Status: "completed", CallID: "call_1", Name: "read", Arguments: `{"path":"ü.go"}`}},
			{OfFunctionCall: &r.ResponseFunctionToolCallParam{ID: text("fc_3"), Status: "completed", CallID: "call_2", Name: "ls", Arguments: `{}`}},
			result("call_1", "from read"), result("call_2", "from ls"),
		}},
		Tools: []r.ToolUnionParam{{OfFunction: &r.FunctionToolParam{Name: "read", Description: text("reads"), Parameters: schema, Strict: param.NewOpt(false)}}},
		Text: r.ResponseTextConfigParam{Format: r.ResponseFormatTextConfigUnionParam{
			OfJSONSchema: &r.ResponseFormatTextJSONSchemaConfigParam{Name: "result", Schema: schema, Strict: param.NewOpt(false)},
		}},
		Reasoning:       shared.ReasoningParam{Effort: shared.ReasoningEffortHigh, Summary: shared.ReasoningSummaryAuto},
		Include:         []r.ResponseIncludable{r.ResponseIncludableReasoningEncryptedContent},
		MaxOutputTokens: param.NewOpt[int64](9000),
		PromptCacheKey:  text("run-1"),
		Store:           param.NewOpt(false),
	})
	defer stream.Close()
	var got r.Response
	for stream.Next() {
		got = stream.Current().Response
	}
	if stream.Err() != nil || got.OutputText() != "Let me look." || got.Output[0].EncryptedContent != signature ||
		got.Output[2].CallID != "call_1" || got.Usage.InputTokensDetails.CachedTokens != 100 {
		t.Errorf("read %s, %v", got.RawJSON(), stream.Err())
	}
	f.wantTurn(f.lastRequest().body)
}
