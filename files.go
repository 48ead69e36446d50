package astralis

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/text/pdf"
	"github.com/astralis-go/astralis/internal/text/picture"
	"github.com/astralis-go/astralis/internal/text/picture/imagefile"
	"github.com/astralis-go/astralis/model"
)

// This file turns the files of an Ask into the content of a message.

const (
	// imageWeight is the text that costs about as many tokens as an image.
	imageWeight = 6000
	// maxTextBytes is the size of the largest text file, which is more than any window holds.
	maxTextBytes = 8 << 20
)

// fileBytes returns what an image or a PDF counts as in the size of a request, and 0
// for any other block. Its cost in tokens has little to do with its length.
func fileBytes(b model.Block) int {
	switch b.Type {
	case model.Image:
		return imageWeight
	case model.PDF:
		return pdf.PageWeight * max(1, b.Pages)
	}
	return 0
}

// attach checks the files, and keeps them for the prompt in the form in which the model gets them.
func (q *asker) attach(files []model.File) error {
	for i, file := range files {
		block, err := blockOf(file)
		if err == nil {
			err = checkReads(q.info, model.Content{block})
		}
		if err != nil {
			return misconfigured("the file %s can't be sent: %v", cmp.Or(file.Name, "at index "+strconv.Itoa(i)), err)
		}
		if block.Type == model.Image && !bytes.Equal(block.Data, file.Data) {
			q.caveats = append(q.caveats, "an image with a side over 2,000 pixels, or of over 3 MB, is made smaller before it is sent and stored")
		}
		q.files = append(q.files, block)
	}
	return nil
}

// checkReads returns an error, with the fix, if content has a kind of file that a model does not read.
func checkReads(info model.Info, content model.Content) error {
	const message = `%s is not known to read %s: choose a model that does or, if this one does, set "%s": true on it in the config`
	for _, b := range content {
		switch {
		case b.Type == model.Image && !info.Images:
			return fmt.Errorf(message, info.Name, "images", "images")
		case b.Type == model.PDF && info.API == "ollama":
			return errors.New("Ollama takes no PDFs: send each page as an image, or the text") //nolint:staticcheck // it is a name
		case b.Type == model.PDF && !info.PDF:
			return fmt.Errorf(message, info.Name, "PDFs", "pdf")
		}
	}
	return nil
}

// blockOf checks a file, and returns it as any model that reads its kind can take it.
// The bytes decide the kind, since a media type often comes from a name or an upload.
func blockOf(file model.File) (model.Block, error) {
	stated, _, _ := strings.Cut(strings.ToLower(file.MediaType), ";")
	switch {
	case len(file.Data) == 0:
		return model.Block{}, errors.New("it is empty")
	case pdf.Is(file.Data):
		pages, err := pdf.Pages(file.Data)
		return model.Block{Type: model.PDF, Name: file.Name, MediaType: pdf.MediaType, Data: file.Data, Pages: pages}, err
	case imagefile.MediaType(file.Data) != "":
		fitted, err := picture.Fit(file.Data)
		return model.Block{Type: model.Image, Name: file.Name, MediaType: fitted.MediaType, Data: fitted.Data}, err
	case stated == pdf.MediaType || stated == "" && strings.HasSuffix(strings.ToLower(file.Name), ".pdf"):
		return model.Block{}, errors.New("it does not start as a PDF does")
	case strings.HasPrefix(stated, "image/") && stated != "image/svg+xml":
		return model.Block{}, errors.New("it is not a PNG, JPEG, GIF or WebP image: convert it to one")
	case !utf8.Valid(file.Data) || bytes.IndexByte(file.Data, 0) >= 0:
		return model.Block{}, errors.New("it is not a PNG, JPEG, GIF or WebP image, a PDF, or text in UTF-8: convert it to one")
	case len(file.Data) > maxTextBytes:
		return model.Block{}, fmt.Errorf("a text may have at most %d MiB", maxTextBytes>>20)
	}
	return textBlock(file), nil
}

// textBlock returns a text file as a part of the prompt. So every model reads it, and
// the journal keeps secrets out of it.
func textBlock(file model.File) model.Block {
	text := strings.TrimPrefix(string(file.Data), "\uFEFF")
	text = strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	text = strings.ReplaceAll(text, "</file>", `<\/file>`) // or the rest would pass for the prompt
	tag := "file"
	if file.Name != "" {
		tag += " name=" + strconv.Quote(file.Name)
	}
	return model.Block{Type: model.Text, Text: "<" + tag + ">\n" + text + "\n</file>\n\n"}
}
