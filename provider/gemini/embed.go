package gemini

import (
	"context"
	"encoding/json"
	"net/url"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// An embedRequest is for one text of a batch.
type embedRequest struct {
	Model   string `json:"model"`
	Content struct {
		Parts []part `json:"parts"`
	} `json:"content"`
	Dimensions int `json:"outputDimensionality,omitzero"`
}

// embed lays the provider's options over the request for each text, since a batch takes none.
func (a *adapter) embed(ctx context.Context, req *model.Request) (*model.Reply, error) {
	var requests []json.RawMessage
	for _, text := range wire.Texts(req) {
		one := embedRequest{Model: "models/" + a.id, Dimensions: req.Options.Dimensions}
		one.Content.Parts = []part{{Text: &text}}
		merged, err := wire.Overlay(wire.Pack(one), a.Info.SamplingParams, req.Options.Provider)
		if err != nil {
			return nil, err
		}
		requests = append(requests, merged)
	}
	bare := a.Server
	bare.Info.SamplingParams = nil
	body := wire.NewBody(new(model.Request), struct{}{}, "requests", requests)
	return bare.Embed(ctx, "/models/"+url.PathEscape(a.id)+":batchEmbedContents", body, func(answer gjson.Result) (*model.Reply, error) {
		vectors, err := wire.ReadVectors(answer.Get("embeddings.#.values"))
		return &model.Reply{Vectors: vectors, Usage: wire.InputUsage(answer.Get("usageMetadata.promptTokenCount"))}, err
	})
}
