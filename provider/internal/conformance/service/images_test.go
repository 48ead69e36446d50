package service

import (
	"fmt"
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
		changes := 0
		const rounds, each = 30, 4
		adapter := s.serve(t, func(r *request) (reply, int) {
			if previous != nil && r.fingerprint(len(previous.turns)) != previous.fingerprint(len(previous.turns)) {
				changes++
			}
			if previous = r; len(r.all(picture)) < each {
				t.Errorf("%s is not shown the newest images", s.name())
			}
			return justSaying("Hello.")(r)
		})
		req := imagesRequest()
		for range rounds {
			addImages(req, blankPNG(16, 16), each)
			send(t, adapter, req)
		}
		if changes > rounds/2 {
			t.Errorf("%s: the start changed in %d of %d requests", s.name(), changes, rounds)
		}
	}
}

func TestLargeImagesDoNotOutgrowARequest(t *testing.T) {
	padded := append(blankPNG(16, 16), make([]byte, 2_900_000)...)
	req := imagesRequest()
	addImages(req, padded, 9)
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

// addImages adds a call whose result has copies of an image.
func addImages(req *model.Request, data []byte, copies int) {
	id := fmt.Sprint("call_", len(req.Messages))
	images := slices.Repeat(model.Content{{Type: model.Image, MediaType: "image/png", Data: data}}, copies)
	req.Messages = append(req.Messages,
		model.Message{Role: model.RoleAssistant, Content: model.Content{{Type: model.ToolCall, ID: id, Name: "look", Arguments: "{}"}}},
		model.Message{Role: model.RoleTool, CallID: id, Tool: "look", Content: images})
}
