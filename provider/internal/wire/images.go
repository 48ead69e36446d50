package wire

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/internal/text/picture"
	"github.com/astralis-go/astralis/model"
)

// imageNote stands for an image that is not sent.
func imageNote(why string) model.Block {
	return model.Block{Type: model.Text, Text: "[An image was left out here, because " + why + ".]"}
}

// gifFrame starts each frame of an animation. To find it by chance elsewhere does no harm.
var gifFrame = []byte("\x21\xf9\x04")

var stills = memo[model.Block]{limit: 64}

// readable returns an image in a form that the server reads.
func (d demands) readable(image model.Block) model.Block {
	if image.MediaType != "image/gif" || d.animatedGIFs || d.stillGIFs && bytes.Count(image.Data, gifFrame) < 2 {
		return image
	}
	return stills.get(image.Data, func(data []byte) model.Block {
		still, err := picture.Still(data)
		if err != nil {
			return imageNote(err.Error())
		}
		return model.Block{Type: model.Image, MediaType: still.MediaType, Data: still.Data}
	})
}

// An imageLoad is a number of images and their size. As a limit, zero is none.
type imageLoad struct{ count, bytes int }

func (l imageLoad) exceeds(limit imageLoad) bool {
	return limit.count > 0 && l.count > limit.count || limit.bytes > 0 && l.bytes > limit.bytes
}

// imageCaveats tells the user of the images that [Server.History] leaves out of a request.
func (s *Server) imageCaveats(req *model.Request) []string {
	var load imageLoad
	for _, m := range req.Messages {
		for _, image := range m.Content.Images() {
			load.count++
			load.bytes += len(image.Data)
		}
	}
	if load.count == 0 {
		return nil
	}
	if !s.Info.Images {
		return []string{s.Info.Name + ` is not known to read images, so they are not sent; if it does, set "images": true on the model in the config`}
	}
	if limit := s.demands().images; load.exceeds(limit) {
		return []string{fmt.Sprintf("%s takes at most %d images or %d MB of them in a request, so the oldest are not sent",
			s.Info.Name, limit.count, limit.bytes/1e6)}
	}
	return nil
}

// limitImages puts notes in place of the oldest images, where there are too many for
// one request. It goes through the history as that grew, and each time that the limit is
// passed frees half of it, so that most requests start as the last one did.
func limitImages(history []model.Message, limit imageLoad) {
	half := imageLoad{(limit.count + 1) / 2, limit.bytes / 2}
	var kept []*model.Block
	var load imageLoad
	dropOldest := func() {
		load.count--
		load.bytes -= len(kept[0].Data)
		*kept[0] = imageNote("the provider takes only so many in one request")
		kept = kept[1:]
	}
	unseen := 0 // of those kept, how many have come since the model last spoke
	for i, m := range history {
		for j, b := range m.Content {
			if b.Type == model.Image {
				kept = append(kept, &m.Content[j])
				load.count++
				load.bytes += len(b.Data)
				unseen++
			}
		}
		if i+1 < len(history) && history[i+1].Role != model.RoleAssistant {
			continue // no request ended here
		}
		if load.exceeds(limit) {
			for load.exceeds(limit) || load.exceeds(half) && len(kept) > unseen {
				dropOldest()
			}
		}
		unseen = 0
	}
}

// ImagesAfterResults is for a model whose tool results hold only text. It moves the
// images from the results of each reply to a message from the user that follows them.
func ImagesAfterResults(history []model.Message) []model.Message {
	out := make([]model.Message, 0, len(history))
	var images model.Content
	for i, m := range history {
		if m.Role == model.RoleTool && slices.ContainsFunc(m.Content, isImage) {
			images = append(images, m.Content.Images()...)
			m.Content = slices.DeleteFunc(slices.Clone(m.Content), isImage)
		}
		out = append(out, m)
		moreResults := i+1 < len(history) && history[i+1].Role == model.RoleTool
		if len(images) > 0 && !moreResults {
			content := append(model.TextContent("The tools returned these images."), images...)
			out = append(out, model.Message{Role: model.RoleUser, Content: content})
			images = nil
		}
	}
	return out
}

func isImage(b model.Block) bool { return b.Type == model.Image }
