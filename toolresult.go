package astralis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/picture"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// recordOf turns what a tool returned into what is recorded and, in an agent, read.
func (c *toolCall) recordOf(result tool.Result, err error) journal.ToolResult {
	text, secrets := result.Text, c.step.run.redactor()
	if err != nil {
		text = strings.TrimLeft(strings.TrimRight(text, "\n")+"\n"+err.Error(), "\n")
	}
	if c.maxBytes > 0 {
		const advice = "the context has no room for more, so ask for a smaller part"
		text = secrets.Text(text)
		result.Notice = clip.Middle(secrets.Text(result.Notice), c.maxBytes-min(len(text), c.maxBytes/4), advice)
		text = clip.Middle(text, max(c.maxBytes-len(result.Notice), c.maxBytes/8), advice)
		result.Details, _ = secrets.JSONExcept(result.Details, c.isOwnPath)
		result.Structured, _ = secrets.JSON(result.Structured)
	}
	if result.Notice != "" {
		text += "\n\n" + result.Notice
	}
	var images model.Content
	for _, image := range result.Images {
		shown, note := c.fitImage(image, err != nil)
		images = append(images, shown...)
		if note != "" {
			text += "\n[" + note + "]"
		}
	}
	content := append(model.TextContent(strings.ToValidUTF8(text, "\uFFFD")), images...)
	presented := journal.ToolResult{Content: content, IsError: err != nil}
	if err != nil {
		presented.Cause = new(journal.FailureOf(err))
		if c.maxBytes > 0 {
			presented.Cause = withoutSecrets(presented.Cause, secrets)
		}
	}
	if len(result.Details) > 0 {
		presented.Details = asJSON(result.Details)
	}
	if len(result.Structured) > 0 {
		presented.Structured = asJSON(result.Structured)
	}
	return presented
}

// isOwnPath reports whether a member of the call's details is the path that a built-in tool worked at.
func (c *toolCall) isOwnPath(pointer string) bool {
	return pointer == "/path" && slices.ContainsFunc(c.tools.Tools(), func(t tool.Tool) bool { return t.Name == c.name && t.BuiltIn() })
}

// fitImage returns an image as a model can take it, or nothing, with a note
// if it was changed or left out. A tool step gets it as it is.
func (c *toolCall) fitImage(image tool.Image, failed bool) (_ model.Content, note string) {
	switch {
	case c.maxBytes == 0:
		return model.Content{{Type: model.Image, MediaType: image.MediaType, Data: image.Data}}, ""
	case !c.images:
		return nil, "The image was left out, since this model does not read images."
	case failed:
		return nil, "An image was left out, since providers refuse one in an error."
	}
	fitted, err := picture.Fit(image.Data)
	if err != nil {
		return nil, fmt.Sprintf("An image was left out: %v.", err)
	}
	return model.Content{{Type: model.Image, MediaType: fitted.MediaType, Data: fitted.Data}}, fitted.Note
}

func withoutSecrets[T any](failure T, secrets redact.Set) (clean T) {
	text, _ := jsonx.Marshal(failure) // plain data
	text, _ = secrets.JSON(text)
	_ = jsonx.Unmarshal(text, &clean)
	return clean
}

// The statuses of a call, but for a command's.
const (
	statusOK      = "ok"
	statusFailed  = "failed"
	statusNotRun  = "not run"
	statusUnknown = "outcome unknown"
	statusExit0   = "exit status 0"
)

// statusOf says in a few words how a call went.
func statusOf(result journal.ToolResult) string {
	switch {
	case result.Unknown:
		return statusUnknown
	case result.IsError:
		return statusFailed
	}
	var command struct {
		ExitCode *int `json:"exitCode"`
	}
	if jsonx.Unmarshal(result.Details, &command) != nil || command.ExitCode == nil {
		return statusOK
	}
	return fmt.Sprint("exit status ", *command.ExitCode)
}

func wentWell(status string) bool { return status == statusOK || status == statusExit0 }
