package wire

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
)

// Texts returns those that a request wants embedded.
func Texts(req *model.Request) []string {
	texts := make([]string, len(req.Messages))
	for i, m := range req.Messages {
		texts[i] = m.Content.Text()
	}
	return texts
}

// Embed posts a request for embeddings, and has read turn the server's JSON into a reply.
func (s *Server) Embed(ctx context.Context, path string, body Body, read func(gjson.Result) (*model.Reply, error)) (*model.Reply, error) {
	resp, err := s.Post(ctx, path, body)
	if err != nil {
		return nil, err
	}
	data, err := s.readWhole(ctx, resp)
	if err != nil {
		return nil, err
	}
	if !gjson.ValidBytes(data) {
		return nil, &model.Error{Message: "the server's answer is not JSON: " + excerpt(string(data))}
	}
	answer := gjson.ParseBytes(data)
	if problem := answer.Get("error"); problem.Type != gjson.Null { // a gateway may send one with status 200
		return nil, s.Fail(resp.StatusCode, resp.Header, data)
	}
	reply, err := read(answer)
	if err != nil {
		return nil, err
	}
	reply.Stop = model.StopEnd
	reply.Source.Model = answer.Get("model").Str
	reply.Source.Server = resp.Request.URL.Host
	return reply, nil
}

// ReadVector reads a list of numbers, or the same in base64.
func ReadVector(value gjson.Result) (vector model.Vector, err error) {
	if value.Type == gjson.String {
		err = vector.UnmarshalText([]byte(value.Str))
	} else {
		err = Unmarshal([]byte(value.Raw), (*[]float32)(&vector))
	}
	// A null stands for a number that overflowed, and would be read as zero.
	if err != nil || value.IsArray() && strings.Contains(value.Raw, "null") {
		return nil, &model.Error{Message: "the server's embedding is no list of numbers: " + excerpt(value.Raw)}
	}
	return vector, nil
}

// ReadVectors reads a list of what [ReadVector] reads.
func ReadVectors(list gjson.Result) ([]model.Vector, error) {
	var vectors []model.Vector
	for _, value := range list.Array() {
		vector, err := ReadVector(value)
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}

// InputUsage returns the usage of a call that writes no tokens, or nil if the server gave no count.
func InputUsage(tokens gjson.Result) *model.Usage {
	if !tokens.Exists() {
		return nil
	}
	return &model.Usage{Input: int(tokens.Int())}
}

// EmbedAsOpenAI uses the endpoint for embeddings that goes with both of OpenAI's protocols.
func (s *Server) EmbedAsOpenAI(ctx context.Context, req *model.Request) (*model.Reply, error) {
	fields := struct {
		Model      string `json:"model"`
		Dimensions int    `json:"dimensions,omitzero"`
	}{s.Model, req.Options.Dimensions}
	return s.Embed(ctx, "/embeddings", NewBody(req, fields, "input", Texts(req)), readOpenAIEmbeddings)
}

// readOpenAIEmbeddings puts each vector at its index, since they may come in any order.
func readOpenAIEmbeddings(answer gjson.Result) (*model.Reply, error) {
	items := answer.Get("data").Array()
	reply := &model.Reply{Vectors: make([]model.Vector, len(items)), Usage: InputUsage(answer.Get("usage.prompt_tokens"))}
	for place, item := range items {
		if index := item.Get("index"); index.Exists() {
			place = int(index.Int())
		}
		if place < 0 || place >= len(items) || reply.Vectors[place] != nil {
			return nil, &model.Error{Message: fmt.Sprintf("the server's embeddings are misnumbered, at index %d", place)}
		}
		var err error
		if reply.Vectors[place], err = ReadVector(item.Get("embedding")); err != nil {
			return nil, err
		}
	}
	return reply, nil
}
