package service

import (
	"net/http"
	"slices"
	"testing"

	"github.com/astralis-go/astralis/model"
)

func TestOldImagesGiveWaySeldom(t *testing.T) {
	for _, s := range services {
		if s.textOnly {
			continue
		}
		var previous *request
		shown := 0
		changes := 0
		const rounds, each = 30, 4
		adapter := s.serve(t, func(r *request) (reply, int) {
			if previous != nil && r.fingerprint(len(previous.turns)) != previous.fingerprint(len(previous.turns)) {
				changes++
			}
			previous = r
			shown = len(r.all(picture))
			if shown < each {
				t.Errorf("%s is not shown the newest images", s.name())
			}
			return reply{content: model.Content{{Type: model.Thinking, Text: "A thought."}, look}}, http.StatusOK
		})
		req := imagesRequest()
		said := model.Content{look}
		for round := range rounds {
			addImages(req, s.name(), said, slices.Repeat(model.Content{pngBlock(blankPNG(16, 16))}, each))
			got := send(t, adapter, req)
			said = got.Content
			if leftOut := shown < (round+1)*each; leftOut != (len(got.Caveats) > 0) {
				t.Errorf("%s was shown %d images in round %d, with the caveats %q", s.name(), shown, round, got.Caveats)
			}
		}
		if changes > rounds/2 {
			t.Errorf("%s: the start changed in %d of %d requests", s.name(), changes, rounds)
		}
	}
}

func TestLargeImagesDoNotOutgrowARequest(t *testing.T) {
	padded := append(blankPNG(16, 16), make([]byte, 2_900_000)...)
	req := imagesRequest()
	addImages(req, "", model.Content{look}, slices.Repeat(model.Content{pngBlock(padded)}, 9))
	for _, s := range services {
		if s.model == "claude-haiku-4-5" || s.model == "gemini-3-pro" {
			send(t, s.serve(t, justSaying("Hello.")), req)
		}
	}
}

func imagesRequest() *model.Request {
	return &model.Request{
		Tools:    []model.Tool{{Name: "look"}},
		Messages: []model.Message{{Role: model.RoleUser, Content: model.TextContent("Look around.")}},
	}
}

var look = model.Block{Type: model.ToolCall, ID: "1", Name: "look", Arguments: "{}"}

func pngBlock(data []byte) model.Block {
	return model.Block{Type: model.Image, MediaType: "image/png", Data: data}
}

// addImages adds a model's reply, and images as the result of its call.
func addImages(req *model.Request, author string, said, images model.Content) {
	req.Messages = append(req.Messages,
		model.Message{Role: model.RoleAssistant, Model: author, Content: said},
		model.Message{Role: model.RoleTool, CallID: said.Calls()[0].ID, Tool: "look", Content: images})
}
