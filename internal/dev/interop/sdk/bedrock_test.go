package sdk_test

import (
	"reflect"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	b "github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
)

const (
	sonnet    = "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.anthropic.claude-sonnet-5-5-v1:0"
	sonnetURL = "/model/arn%3Aaws%3Abedrock%3Aeu-west-1%3A123456789012%3Ainference-profile%2Feu.anthropic.claude-sonnet-5-5-v1%3A0/converse-stream"
)

// Amazon's SDK must write the request that we do, and read the fake's reply as we do.
func TestBedrock(t *testing.T) {
	doc := func(text string) document.Interface { return document.NewLazyDocument(parse(t, text)) }
	mark := b.CachePointBlock{Type: b.CachePointTypeDefault}
	result := func(id, text string, status b.ToolResultStatus) b.ContentBlock {
		return &b.ContentBlockMemberToolResult{Value: b.ToolResultBlock{
			ToolUseId: &id, Status: status, Content: []b.ToolResultContentBlock{&b.ToolResultContentBlockMemberText{Value: text}},
		}}
	}
	f := serve(t, "bedrock", "application/vnd.amazon.eventstream")
	client := bedrockruntime.New(bedrockruntime.Options{
		Region: "eu-west-1", BaseEndpoint: &f.URL, Credentials: credentials.NewStaticCredentialsProvider("id", "secret", ""),
	})
	out, err := client.ConverseStream(t.Context(), &bedrockruntime.ConverseStreamInput{
		ModelId: new(sonnet),
		System:  []b.SystemContentBlock{&b.SystemContentBlockMemberText{Value: "the rules"}, &b.SystemContentBlockMemberCachePoint{Value: mark}},
		Messages: []b.Message{
			{Role: "user", Content: []b.ContentBlock{
				&b.ContentBlockMemberText{Value: "the task"},
				&b.ContentBlockMemberImage{Value: b.ImageBlock{Format: b.ImageFormatPng, Source: &b.ImageSourceMemberBytes{Value: []byte("png")}}},
				&b.ContentBlockMemberCachePoint{Value: mark},
			}},
			{Role: "assistant", Content: []b.ContentBlock{
				&b.ContentBlockMemberReasoningContent{Value: &b.ReasoningContentBlockMemberReasoningText{
					Value: b.ReasoningTextBlock{Text: new("a private thought"), Signature: new(signature)},
				}},
				&b.ContentBlockMemberText{Value: "Let me look."},
				&b.ContentBlockMemberToolUse{Value: b.ToolUseBlock{ToolUseId: new("call_1"), Name: new("read"), Input: doc(`{"path":"ü.go"}`)}},
				&b.ContentBlockMemberToolUse{Value: b.ToolUseBlock{ToolUseId: new("call_2"), Name: new("ls"), Input: doc(`{}`)}},
			}},
			{Role: "user", Content: []b.ContentBlock{
				result("call_1", "from read", ""), result("call_2", "from ls", b.ToolResultStatusError), &b.ContentBlockMemberCachePoint{Value: mark},
			}},
		},
		InferenceConfig: &b.InferenceConfiguration{MaxTokens: new(int32(9000))},
		ToolConfig: &b.ToolConfiguration{Tools: []b.Tool{&b.ToolMemberToolSpec{Value: b.ToolSpecification{
			Name: new("read"), Description: new("reads"), InputSchema: &b.ToolInputSchemaMemberJson{Value: doc(toolSchema)},
		}}}},
		OutputConfig: &b.OutputConfig{TextFormat: &b.OutputFormat{
			Type:      b.OutputFormatTypeJsonSchema,
			Structure: &b.OutputFormatStructureMemberJsonSchema{Value: b.JsonSchemaDefinition{Name: new("result"), Schema: new(toolSchema)}},
		}},
		AdditionalModelRequestFields: doc(`{"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"high"}}`),
	})
	if err != nil {
		t.Fatal(err)
	}
	defer out.GetStream().Close()
	var got []any
	for event := range out.GetStream().Events() {
		switch e := event.(type) {
		case *b.ConverseStreamOutputMemberContentBlockDelta:
			switch d := e.Value.Delta.(type) {
			case *b.ContentBlockDeltaMemberReasoningContent:
				got = append(got, d.Value)
			case *b.ContentBlockDeltaMemberText:
				got = append(got, d.Value)
			}
		case *b.ConverseStreamOutputMemberContentBlockStart:
			got = append(got, *e.Value.Start.(*b.ContentBlockStartMemberToolUse).Value.ToolUseId)
		case *b.ConverseStreamOutputMemberMessageStop:
			got = append(got, e.Value.StopReason)
		case *b.ConverseStreamOutputMemberMetadata:
			got = append(got, *e.Value.Usage.CacheReadInputTokens)
		}
	}
	if !reflect.DeepEqual(got, []any{
		&b.ReasoningContentBlockDeltaMemberText{Value: "a private thought"}, &b.ReasoningContentBlockDeltaMemberSignature{Value: signature},
		"Let me look.", "call_1", "call_2", b.StopReasonToolUse, int32(100),
	}) {
		t.Errorf("read %v, %v", got, out.GetStream().Err())
	}
	f.wantTurn(f.lastRequest().body)
	if got := f.lastRequest().uri; got != sonnetURL {
		t.Errorf("the SDK asked for %s", got)
	}
}
