package mcp

import (
	"cmp"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/tool"
)

// convert joins the text of a reply, keeps its images, and names what else it holds.
func convert(contents []sdk.Content) tool.Result {
	var result tool.Result
	var parts []string
	binary := func(mediaType string, data []byte) {
		if strings.HasPrefix(mediaType, "image/") { // the engine finds the real type, and says if a model can't take it
			result.Images = append(result.Images, tool.Image{MediaType: mediaType, Data: data})
		} else {
			parts = append(parts, fmt.Sprintf("[%d bytes of %s, not shown]", len(data), cmp.Or(mediaType, "binary data")))
		}
	}
	for _, content := range contents {
		switch c := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, c.Text)
		case *sdk.ImageContent:
			result.Images = append(result.Images, tool.Image{MediaType: c.MIMEType, Data: c.Data})
		case *sdk.AudioContent:
			binary(c.MIMEType, c.Data)
		case *sdk.ResourceLink:
			parts = append(parts, fmt.Sprintf("[%s](%s)", c.Name, c.URI))
		case *sdk.EmbeddedResource:
			if r := c.Resource; r != nil && r.Blob != nil {
				binary(r.MIMEType, r.Blob)
			} else if r != nil {
				parts = append(parts, r.Text)
			}
		}
	}
	result.Text = strings.Join(parts, "\n")
	return result
}
