package ollama

import (
	"context"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// embedRequest is that of /api/embed, without its input.
type embedRequest struct {
	Model      string `json:"model"`
	Dimensions int    `json:"dimensions,omitzero"`
	// Truncate is false, so that a text that is too long is refused and not cut.
	Truncate bool `json:"truncate"`
}

func embed(ctx context.Context, s *wire.Server, req *model.Request) (*model.Reply, error) {
	fields := embedRequest{Model: s.Model, Dimensions: req.Options.Dimensions}
	return s.Embed(ctx, "/api/embed", wire.NewBody(req, fields, "input", wire.Texts(req)), func(answer gjson.Result) (*model.Reply, error) {
		vectors, err := wire.ReadVectors(answer.Get("embeddings"))
		return &model.Reply{Vectors: vectors, Usage: wire.InputUsage(answer.Get("prompt_eval_count"))}, err
	})
}
