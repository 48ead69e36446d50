package astralis

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// An Embedding says which texts to turn into vectors, and with what.
type Embedding struct {
	Texts []string
	// Model is "provider/model-id". The default is that of the run, which few servers can embed with.
	Model string
	// Dimensions, unless it is zero, asks for shorter vectors, from a model that offers them.
	Dimensions int
	// ProviderOptions are as in [Ask].
	ProviderOptions json.RawMessage
}

// The limits of one call, which are within those of the services that we know.
const (
	maxEmbedTexts = 96
	maxEmbedBytes = 256 << 10
)

// Embed returns a vector for each text, in order. It sends the texts in batches, one
// after another. Each is a model call like any other: it is budgeted, paced, retried and
// journaled, so a resumed run pays only for the batches that it does not have.
func Embed(ctx context.Context, name string, embedding Embedding) ([][]float32, error) {
	var vectors [][]float32
	_, err := inStep(ctx, journal.KindEmbed, name, func(ctx context.Context, s *step) (_ embedded, err error) {
		vectors, err = embedAll(ctx, s, embedding)
		return fingerprint(vectors), err
	})
	switch {
	case err != nil:
		return nil, err
	case len(vectors) != len(embedding.Texts):
		return nil, misconfigured("the result of the Embed step %q can't be supplied: redo the step", name)
	}
	return vectors, nil
}

// embedded is the result that an Embed step records. Its replies hold the vectors, so
// this only tells whether a step that has run again has the same ones.
type embedded struct {
	Vectors    int    `json:"vectors"`
	Dimensions int    `json:"dimensions"`
	SHA256     string `json:"sha256"`
}

func fingerprint(vectors [][]float32) embedded {
	result := embedded{Vectors: len(vectors)}
	hash := sha256.New()
	for _, vector := range vectors {
		result.Dimensions = len(vector)
		_ = binary.Write(hash, binary.LittleEndian, vector) // a hash takes anything
	}
	result.SHA256 = hex.EncodeToString(hash.Sum(nil))
	return result
}

func embedAll(ctx context.Context, s *step, embedding Embedding) (vectors [][]float32, _ error) {
	if err := embedding.check(); err != nil || len(embedding.Texts) == 0 {
		return nil, err
	}
	g, err := s.openGateway(ctx, embedding.Model)
	if err != nil {
		return nil, err
	}
	if !g.info.EmbeddingAPI {
		return nil, misconfigured("the provider of %s gives no embeddings: name a model on a server with OpenAI's, Ollama's or the Gemini API's protocol", g.info.Name)
	}
	g.info.MayCutPrompts = false // that check is for one conversation
	if g.info.GuessedPrice {     // from a model that writes, and costs far more
		g.info.Price = nil
	}
	// A limit of zero would have the budget set aside the tokens of a whole reply.
	g.options = model.Options{Embed: true, Dimensions: embedding.Dimensions, Provider: embedding.ProviderOptions, MaxTokens: 1}

	dimensions := embedding.Dimensions
	for rest := embedding.Texts; len(rest) > 0; rest = embedding.Texts[len(vectors):] {
		batch := firstBatch(rest)
		g.conversation = new(Conversation)
		for _, text := range batch {
			g.conversation.add(entry{Message: model.Message{Role: model.RoleUser, Content: model.TextContent(text)}}, 0)
		}
		reply, err := g.generate(ctx, nil)
		if err != nil {
			return nil, err
		}
		if dimensions == 0 && len(reply.Vectors) > 0 {
			dimensions = len(reply.Vectors[0])
		}
		if err := checkVectors(reply.Vectors, len(batch), dimensions); err != nil {
			s.cause = reply.seq
			return nil, s.run.gatewayError(g.info.Name, err)
		}
		if err := g.cacheReplies(); err != nil {
			return nil, err
		}
		for _, vector := range reply.Vectors {
			vectors = append(vectors, vector)
		}
	}
	return vectors, nil
}

func (e Embedding) check() error {
	blank := slices.IndexFunc(e.Texts, func(text string) bool { return strings.TrimSpace(text) == "" })
	switch {
	case blank >= 0:
		return misconfigured("Texts[%d] is blank, which servers refuse: leave it out", blank)
	case e.Dimensions < 0:
		return misconfigured("Dimensions is negative")
	}
	return checkProviderOptions(e.ProviderOptions)
}

// firstBatch returns as many of the leading texts as one call takes, and at least one.
func firstBatch(texts []string) []string {
	bytes := 0
	for i, text := range texts {
		bytes += len(text)
		if i == maxEmbedTexts || i > 0 && bytes > maxEmbedBytes {
			return texts[:i]
		}
	}
	return texts
}

// checkVectors returns an error unless there are so many vectors, each of so many dimensions.
func checkVectors(vectors []model.Vector, count, dimensions int) error {
	if len(vectors) != count {
		return fmt.Errorf("it gave %d vectors for %d texts", len(vectors), count)
	}
	for _, vector := range vectors {
		switch {
		case len(vector) == 0:
			return errors.New("it gave an empty vector")
		case len(vector) != dimensions:
			return fmt.Errorf("it gave a vector of %d dimensions, where %d were due; not every model can shorten its vectors", len(vector), dimensions)
		}
	}
	return nil
}

// checkProviderOptions returns an error unless there are none, or they are a JSON object.
func checkProviderOptions(options json.RawMessage) error {
	var members map[string]json.RawMessage
	if len(options) > 0 && (json.Unmarshal(options, &members) != nil || members == nil) {
		return misconfigured(`ProviderOptions must be a JSON object, such as {"seed": 7}`)
	}
	return nil
}
