package sdk_test

import (
	"testing"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

// Anthropic's SDK must write the request that we do, from its own reading of the fake's reply.
func TestAnthropic(t *testing.T) {
	schema := parse(t, toolSchema)
	mark := sdk.NewCacheControlEphemeralParam()
	image := sdk.NewImageBlockBase64("image/png", "cG5n")
	image.OfImage.CacheControl = mark
	params := sdk.MessageNewParams{
		Model:     sdk.ModelClaudeSonnet5_5,
		MaxTokens: 9000,
		System:    []sdk.TextBlockParam{{Text: "the rules", CacheControl: mark}},
		Messages:  []sdk.MessageParam{sdk.NewUserMessage(sdk.NewTextBlock("the task"), image)},
		Tools: []sdk.ToolUnionParam{{OfTool: &sdk.ToolParam{Name: "read", Description: sdk.String("reads"),
			InputSchema: sdk.ToolInputSchemaParam{Properties: schema["properties"], ExtraFields: map[string]any{"additionalProperties": false}}}}},
		Thinking:     sdk.ThinkingConfigParamUnion{OfAdaptive: &sdk.ThinkingConfigAdaptiveParam{Display: sdk.ThinkingConfigAdaptiveDisplaySummarized}},
		OutputConfig: sdk.OutputConfigParam{Effort: sdk.OutputConfigEffortHigh, Format: sdk.JSONOutputFormatParam{Schema: schema}},
	}
	f := serve(t, "anthropic", eventStream)
	service := sdk.NewMessageService(option.WithBaseURL(f.URL), option.WithAPIKey(apiKey))
	call := func() (reply sdk.Message) {
		stream := service.NewStreaming(t.Context(), params)
		defer stream.Close()
		for stream.Next() {
			if err := reply.Accumulate(stream.Current()); err != nil {
				t.Fatal(err)
			}
		}
		if stream.Err() != nil || reply.StopReason != sdk.StopReasonToolUse || reply.Usage.CacheReadInputTokens != 100 {
			t.Fatalf("read %+v, %v", reply, stream.Err())
		}
		return reply
	}
	read, ls := sdk.NewToolResultBlock("call_1", "from read", false), sdk.NewToolResultBlock("call_2", "from ls", true)
	read.OfToolResult.IsError, ls.OfToolResult.CacheControl = sdk.ToolResultBlockParam{}.IsError, mark
	params.Messages = append(params.Messages, call().ToParam(), sdk.NewUserMessage(read, ls))
	call()
	f.wantTurn(f.lastRequest().body)
}
