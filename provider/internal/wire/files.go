package wire

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/astralis-go/astralis/internal/text/picture"
	"github.com/astralis-go/astralis/model"
)

// This file puts images and PDFs in the form that a server takes.

// fileNote stands for an image or a PDF that is not sent.
func fileNote(file model.Block, why string) model.Block {
	what := "An image"
	if file.Type == model.PDF {
		what = "A PDF"
	}
	return model.Block{Type: model.Text, Text: "[" + what + " was left out here, because " + why + ".]"}
}

// nameOf tells the model the name of the file that follows. Few protocols have a field for it.
func nameOf(file model.Block) model.Block {
	return model.Block{Type: model.Text, Text: "File " + strconv.Quote(file.Name) + ":\n"}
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
			return fileNote(image, err.Error())
		}
		return model.Block{Type: model.Image, MediaType: still.MediaType, Data: still.Data}
	})
}

// FilesAfterResults is for a model whose tool results hold only text. It moves the images
// and PDFs from the results of each reply to a message from the user that follows them.
func FilesAfterResults(history []model.Message) []model.Message {
	out := make([]model.Message, 0, len(history))
	var files model.Content
	for i, m := range history {
		if m.Role == model.RoleTool && slices.ContainsFunc(m.Content, model.Block.IsFile) {
			files = append(files, m.Content.Files()...)
			m.Content = slices.DeleteFunc(slices.Clone(m.Content), model.Block.IsFile)
		}
		out = append(out, m)
		moreResults := i+1 < len(history) && history[i+1].Role == model.RoleTool
		if len(files) > 0 && !moreResults {
			heading := "The tools returned these files."
			if len(files.Images()) == len(files) {
				heading = "The tools returned these images."
			}
			out = append(out, model.Message{Role: model.RoleUser, Content: append(model.TextContent(heading), files...)})
			files = nil
		}
	}
	return out
}

// A DataURL is a file that encodes as a data: URL. It is written straight into the
// request, since a string of it would be one more copy of the file.
type DataURL struct {
	mediaType string
	data      []byte
}

// URLOf returns an image or a PDF as a data: URL.
func URLOf(file model.Block) DataURL { return DataURL{file.MediaType, file.Data} }

// AppendText implements [encoding.TextAppender].
func (u DataURL) AppendText(text []byte) ([]byte, error) {
	text = append(text, "data:"+u.mediaType+";base64,"...)
	return base64.StdEncoding.AppendEncode(text, u.data), nil
}

// PDFName returns a plain name for a PDF, for the servers that require one and go by its extension.
func PDFName(file model.Block) string {
	name := path.Base(strings.ReplaceAll(cmp.Or(file.Name, "document"), `\`, "/"))
	return strings.TrimSuffix(name, path.Ext(name)) + ".pdf"
}
