package astralis

import (
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/picture"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// recordOf turns what a tool returned into what is recorded. If a model is to read
// that, secrets are taken out, and the text and the images are made to fit.
func (c *toolCall) recordOf(result tool.Result, err error) journal.ToolResult {
	text := result.Text
	secrets := c.step.run.redactor()
	builtIn := len(result.Details) > 0 && c.declared().BuiltIn()
	if err != nil {
		text = strings.TrimLeft(strings.TrimRight(text, "\n")+"\n"+err.Error(), "\n")
	}
	if c.forModel() {
		const advice = "the context has no room for more, so ask for a smaller part"
		text = secrets.Text(text)
		result.Notice = clip.Middle(secrets.Text(result.Notice), c.maxBytes-min(len(text), c.maxBytes/4), advice)
		text = clip.Middle(text, max(c.maxBytes-len(result.Notice), c.maxBytes/8), advice)
		result.Details, _ = secrets.JSONExcept(result.Details, func(pointer string) bool { return builtIn && pointer == "/path" })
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
	recorded := journal.ToolResult{Content: content, IsError: err != nil, BuiltIn: builtIn}
	if err != nil {
		recorded.Cause = new(journal.FailureOf(err))
		if c.forModel() {
			recorded.Cause = withoutSecrets(recorded.Cause, secrets)
		}
	}
	if len(result.Details) > 0 {
		recorded.Details = asJSON(result.Details)
	}
	if len(result.Structured) > 0 {
		recorded.Structured = asJSON(result.Structured)
	}
	return recorded
}

// fitImage returns an image as a model can take it, or nothing, with a note
// if it was changed or left out. A tool step gets it as it is.
func (c *toolCall) fitImage(image tool.Image, failed bool) (_ model.Content, note string) {
	switch {
	case !c.forModel():
		return model.Content{{Type: model.Image, MediaType: image.MediaType, Data: image.Data}}, ""
	case !c.takesImages:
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

// The statuses of a call, but for a command's.
const (
	statusOK      = "ok"
	statusFailed  = "failed"
	statusNotRun  = "not run"
	statusUnknown = "outcome unknown"
)

// infoOfResult says how the call went that has this result.
func infoOfResult(result journal.ToolResult) messageInfo {
	switch {
	case result.Unknown:
		return messageInfo{status: statusUnknown}
	case result.IsError:
		return messageInfo{status: statusFailed}
	}
	var command struct {
		ExitCode *int `json:"exitCode"`
	}
	if jsonx.Unmarshal(result.Details, &command) != nil || command.ExitCode == nil {
		return messageInfo{status: statusOK, wentWell: true}
	}
	return messageInfo{status: fmt.Sprint("exit status ", *command.ExitCode), wentWell: *command.ExitCode == 0}
}
