package acp

import (
	"net/url"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/agent/coder"
)

// promptText joins the parts of a prompt. A file is named where it was mentioned,
// and any text of it that the editor attached comes at the end.
func promptText(blocks []sdk.ContentBlock) (string, error) {
	var prompt, attached strings.Builder
	for _, block := range blocks {
		var part string
		switch {
		case block.Text != nil:
			part = block.Text.Text
		case block.ResourceLink != nil:
			part = place(block.ResourceLink.Uri)
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			resource := block.Resource.Resource.TextResourceContents
			part = place(resource.Uri)
			attached.WriteString(coder.Attachment(part, resource.Text))
		default:
			return "", problem(codeInvalidParams, "a prompt can hold text and text files, but not images, sound or other data")
		}
		if so := prompt.String(); strings.TrimRight(so, " \n") == so && strings.TrimLeft(part, " \n") == part {
			prompt.WriteByte(' ')
		}
		prompt.WriteString(part)
	}
	text := strings.TrimSpace(prompt.String())
	if text == "" {
		return "", problem(codeInvalidParams, "the prompt is empty")
	}
	return text + attached.String(), nil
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
