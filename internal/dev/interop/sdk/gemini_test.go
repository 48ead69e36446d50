package sdk_test

import (
	"encoding/json"
	"strings"
	"testing"

	"google.golang.org/genai"
)

const streamPath = "/models/gemini-3-pro:streamGenerateContent?alt=sse"

// Google's SDK must write the request that we do, from its own reading of the fake's reply.
func TestGemini(t *testing.T) {
	for backend, path := range map[genai.Backend]string{genai.BackendGeminiAPI: "/v1", genai.BackendVertexAI: "/v1/publishers/google"} {
		f := serve(t, "gemini", eventStream)
		client, err := genai.NewClient(t.Context(), &genai.ClientConfig{
			APIKey: apiKey, Backend: backend, HTTPOptions: genai.HTTPOptions{BaseURL: f.URL, APIVersion: "v1"},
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
					{Name: "read", Description: "reads", ParametersJsonSchema: json.RawMessage(toolSchema)},
				}}},
				MaxOutputTokens:    9000,
				ResponseMIMEType:   "application/json",
				ResponseJsonSchema: json.RawMessage(toolSchema),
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
		f.wantTurn(strings.Replace(f.lastRequest().body, `"name":"ls"}`, `"name":"ls","args":{}}`, 1))
		if got := f.lastRequest().uri; got != path+streamPath {
			t.Errorf("the SDK asked for %s", got)
		}
	}
}
