package sdk_test

import (
	"encoding/json"
	"testing"

	anthropic "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	b "github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"
)

// Each SDK must write a PDF as the adapter's pdf.json has it.
func TestPDF(t *testing.T) {
	const encoded = "JVBERi0="
	data := []byte("%PDF-")
	name := param.NewOpt("March 1.pdf")
	url := param.NewOpt("data:application/pdf;base64," + encoded)
	for adapter, part := range map[string]any{
		"anthropic":       anthropic.NewDocumentBlock(anthropic.Base64PDFSourceParam{Data: encoded}),
		"openaichat":      openai.FileContentPart(openai.ChatCompletionContentPartFileFileParam{Filename: name, FileData: url}),
		"openairesponses": responses.ResponseInputFileParam{Filename: name, FileData: url},
		"gemini":          genai.NewPartFromBytes(data, "application/pdf"),
		"bedrock":         bedrockDocument(t, data),
	} {
		theirs, err := json.Marshal(part)
		if err != nil {
			t.Fatal(err)
		}
		ours := (&fake{t: t, adapter: adapter}).testdata("pdf.json")
		if diff := cmp.Diff(parse(t, string(ours)), parse(t, string(theirs))); diff != "" {
			t.Errorf("%s differs (-ours +the SDK's):\n%s", adapter, diff)
		}
	}
}

// bedrockDocument takes the block from a request, since Amazon's types have no JSON of their own.
func bedrockDocument(t *testing.T, data []byte) json.RawMessage {
	f := serve(t, "bedrock", "application/vnd.amazon.eventstream")
	client := bedrockruntime.New(bedrockruntime.Options{
		Region: "eu-west-1", BaseEndpoint: &f.URL, Credentials: credentials.NewStaticCredentialsProvider("id", "secret", ""),
	})
	document := b.DocumentBlock{Format: b.DocumentFormatPdf, Name: new("Document 1"), Source: &b.DocumentSourceMemberBytes{Value: data}}
	out, err := client.ConverseStream(t.Context(), &bedrockruntime.ConverseStreamInput{
		ModelId:  new(sonnet),
		Messages: []b.Message{{Role: "user", Content: []b.ContentBlock{&b.ContentBlockMemberDocument{Value: document}}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer out.GetStream().Close()
	var body struct {
		Messages []struct{ Content []json.RawMessage }
	}
	if err := json.Unmarshal([]byte(f.lastRequest().body), &body); err != nil {
		t.Fatal(err)
	}
	return body.Messages[0].Content[0]
}
