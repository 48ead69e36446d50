//go:build sdk

package gemini_test

import (
	"encoding/json"
	"strings"
	"testing"

	"google.golang.org/genai"

	c "github.com/astralis-go/astralis/provider/internal/conformance"
)

// Google's SDK must write the request that we do, from its own reading of the fake's reply.
func TestSDKAgrees(t *testing.T) {
	for backend, path := range map[genai.Backend]string{genai.BackendGeminiAPI: "/v1", genai.BackendVertexAI: "/v1/publishers/google"} {
		f := protocol.Serve(t, protocol.ToolUse()...)
		client, err := genai.NewClient(t.Context(), &genai.ClientConfig{
			APIKey: c.Key, Backend: backend, HTTPOptions: genai.HTTPOptions{BaseURL: f.Endpoint.BaseURL, APIVersion: "v1"},
		})
		if err != nil {
			t.Fatal(err)
		}
		history := []*genai.Content{{Role: "user", Parts: []*genai.Part{genai.NewPartFromText("the task"), genai.NewPartFromBytes([]byte("png"), "image/png")}}}
		call := func() *genai.Content {
			reply := &genai.Content{Role: "model"}
			for chunk, err := range client.Models.GenerateContentStream(t.Context(), "gemini-3-pro", history, &genai.GenerateContentConfig{
				SystemInstruction: genai.NewContentFromText("the rules", "user"),
				Tools: []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{
					{Name: "read", Description: "reads", ParametersJsonSchema: json.RawMessage(c.Schema)},
				}}},
				MaxOutputTokens:    9000,
				ResponseMIMEType:   "application/json",
				ResponseJsonSchema: json.RawMessage(c.Schema),
				ThinkingConfig:     &genai.ThinkingConfig{IncludeThoughts: true, ThinkingLevel: genai.ThinkingLevelHigh},
			}) {
				if err != nil {
					t.Fatal(err)
				}
				if u := chunk.UsageMetadata; u != nil {
					if u.CachedContentTokenCount != 100 || u.ThoughtsTokenCount != 10 {
						t.Errorf("read %+v", u)
					}
				} else if chunk.Candidates[0].FinishReason == "" {
					reply.Parts = append(reply.Parts, chunk.Candidates[0].Content.Parts...)
				}
			}
			return reply
		}
		history = append(history, call(), &genai.Content{Role: "user", Parts: []*genai.Part{
			{FunctionResponse: &genai.FunctionResponse{ID: "call_1", Name: "read", Response: map[string]any{"output": "from read"}}},
			{FunctionResponse: &genai.FunctionResponse{ID: "call_2", Name: "ls", Response: map[string]any{"error": "from ls"}}},
		}})
		call()
		// The SDK leaves out empty arguments, which means the same.
		c.WantTurn(t, strings.Replace(f.Last().Body, `"name":"ls"}`, `"name":"ls","args":{}}`, 1))
		if got := f.Last().URL.String(); got != path+streamPath {
			t.Errorf("the SDK asked for %s", got)
		}
	}
}
