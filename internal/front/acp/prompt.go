package acp

import (
	"encoding/base64"
	"net/url"
	"path"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/text/media"
	"github.com/astralis-go/astralis/internal/text/mention"
	"github.com/astralis-go/astralis/internal/text/picture/imagefile"
	"github.com/astralis-go/astralis/model"
)

// A message is a prompt as the agent takes it.
type message struct {
	text string
	// files are its images and PDFs.
	files []model.File
}

// messageOf joins the parts of a prompt. A file is named where it was mentioned, and any
// text of it that the editor attached comes at the end. A link becomes an @, for the agent to attach.
func messageOf(blocks []sdk.ContentBlock) (m message, err error) {
	var typed, attached string
	for _, block := range blocks {
		switch {
		case block.Text != nil:
			typed = joined(typed, block.Text.Text)
		case block.ResourceLink != nil:
			typed = joined(typed, linkText(block.ResourceLink.Uri))
		case block.Image != nil:
			err = m.addFile(block.Image.Uri, block.Image.Data)
		case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
			resource := block.Resource.Resource.BlobResourceContents
			err = m.addFile(&resource.Uri, resource.Blob)
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			resource := block.Resource.Resource.TextResourceContents
			typed = joined(typed, place(resource.Uri))
			attached += coder.Attachment(place(resource.Uri), resource.Text)
		default:
			err = problem(codeInvalidParams, "a prompt can hold text, files, images and PDFs, but not sound")
		}
		if err != nil {
			return m, err
		}
	}
	m.text = strings.TrimSpace(typed)
	switch {
	case m.text == "" && m.files == nil:
		return m, problem(codeInvalidParams, "the prompt is empty")
	case m.text == "":
		m.text = "See what is attached."
	case (m.text[0] == '/' || coder.IsCommand(m.text)) && !startsWith(blocks[0], m.text[:1]):
		m.text = " " + m.text // a path, or what the user has kept from being a command
	case coder.IsCommand(m.text) && len(blocks) > 1: // or the shell would run what is attached
		return m, problem(codeInvalidParams, "a command after ! takes no file or mention; type the path, or start with a space to send it as a message")
	}
	m.text += attached
	return m, nil
}

func startsWith(block sdk.ContentBlock, mark string) bool {
	return block.Text != nil && strings.HasPrefix(block.Text.Text, mark)
}

// joined puts a space between two parts that have none.
func joined(text, part string) string {
	if text != "" && strings.TrimRight(text, " \n") == text && strings.TrimLeft(part, " \n") == part {
		return text + " " + part
	}
	return text + part
}

// addFile adds an image or a PDF. Its bytes say which it is, whatever type the editor gave.
func (m *message) addFile(uri *string, encoded string) (err error) {
	var file model.File
	what := "an image"
	if uri != nil && strings.HasPrefix(*uri, "file:") {
		file.Name = path.Base(place(*uri))
		what = file.Name
	}
	if file.Data, err = base64.StdEncoding.DecodeString(encoded); err != nil {
		return problem(codeInvalidParams, "the data of %s is not base64: %v", what, err)
	}
	if !media.Is(file.Data) {
		return problem(codeInvalidParams, "%s can't be sent, since it is not a PNG, JPEG, GIF, WebP or PDF file", what)
	}
	m.files = append(m.files, file)
	return nil
}

// linkText returns a mention for the URI of a file, and any other URI as it is.
func linkText(uri string) string {
	if name := place(uri); name != uri {
		return mention.Of(name)
	}
	return uri
}

// place returns the path in the URI of a file, and any other URI as it is.
func place(uri string) string {
	u, err := url.Parse(uri)
	switch {
	case err != nil || u.Scheme != "file":
		return uri
	case u.Fragment != "":
		return u.Path + "#" + u.Fragment // the lines that were selected
	}
	return u.Path
}

// showMessage shows what the user once sent. An editor has no way to show a PDF.
func (v *view) showMessage(m message) {
	v.send(sdk.UpdateUserMessageText(m.text))
	for _, file := range m.files {
		if mediaType := imagefile.MediaType(file.Data); mediaType != "" {
			v.send(sdk.UpdateUserMessage(sdk.ImageBlock(base64.StdEncoding.EncodeToString(file.Data), mediaType)))
		}
	}
}
