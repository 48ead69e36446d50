package provider

import "github.com/astralis-go/astralis/provider/endpoint"

// pdfQuirks say which models read PDFs. That depends on the host as much as on the
// model, and the catalog's sources do not record it.
func pdfQuirks() []quirk {
	const gateway = `Vercel, "AI Gateway File and PDF Input"`
	return []quirk{
		{providers: "openai azure", effect: pdfsIfImages, source: `OpenAI, "File inputs"`},
		{providers: "anthropic", effect: pdfsIfImages, source: "anthropic-sdk-go, DocumentBlockParam"},
		{providers: "google google-vertex", family: "gemini", effect: pdfsIfImages, source: "google.golang.org/genai, Blob"},
		{providers: "amazon-bedrock", family: "claude-", effect: pdfsIfImages, source: "aws-sdk-go-v2, DocumentBlock"},
		{providers: "amazon-bedrock", family: "amazon.nova", effect: pdfsIfImages, source: "aws-sdk-go-v2, DocumentBlock"},

		{providers: "vercel-ai-gateway", family: "claude-", effect: pdfsIfImages, source: gateway},
		{providers: "vercel-ai-gateway", family: "gpt-", effect: pdfsIfImages, source: gateway},
		{providers: "vercel-ai-gateway", family: "gemini-", effect: pdfsIfImages, source: gateway},
		// For other models OpenRouter would parse the file itself, at a price that no budget here knows.
		{providers: "openrouter", family: "claude-", effect: pdfsIfImages, source: "assumed, as at the model's maker"},
		{providers: "openrouter", family: "gpt-", effect: pdfsIfImages, source: "assumed, as at the model's maker"},
		{providers: "openrouter", family: "gemini-", effect: pdfsIfImages, source: "assumed, as at the model's maker"},
	}
}

// pdfsIfImages is for a host that shows a model each page as a picture.
func pdfsIfImages(e *endpoint.Endpoint) { e.Info.PDF = e.Info.Images }
