package acp

import (
	"encoding/base64"
	"encoding/json"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// A call is a tool call as an editor sees it.
type call struct {
	id   sdk.ToolCallId
	tool string
	args json.RawMessage
	dir  string // the workspace
	path string // absolute, if the call reads or changes one file

	output []byte
	due    bool // whether an update of the output is on its way
}

func newCall(id sdk.ToolCallId, tool string, args json.RawMessage, dir string) *call {
	c := &call{id: id, tool: tool, args: args, dir: dir}
	var file struct {
		Path string `json:"path"`
	}
	if kind := c.kind(); (kind == sdk.ToolKindRead || kind == sdk.ToolKindEdit) && jsonx.Unmarshal(args, &file) == nil && file.Path != "" {
		c.locate(file.Path)
	}
	return c
}

func (c *call) locate(path string) {
	c.path = path
	if !filepath.IsAbs(path) {
		c.path = filepath.Join(c.dir, path)
	}
}

func (c *call) kind() sdk.ToolKind {
	switch c.tool {
	case "read":
		return sdk.ToolKindRead
	case "ls", "find", "grep":
		return sdk.ToolKindSearch
	case "edit", "write":
		return sdk.ToolKindEdit
	case "bash":
		return sdk.ToolKindExecute
	}
	return sdk.ToolKindOther
}

func (c *call) title() string {
	return sanitize.Line(clip.Line(c.tool+" "+activity.Target(c.args), 200))
}

func (c *call) locations() []sdk.ToolCallLocation {
	if c.path == "" {
		return nil
	}
	return []sdk.ToolCallLocation{{Path: c.path}}
}

// question has all that the answer depends on. Some editors show only the title,
// so that says where a command would run.
func (c *call) question(q astralis.Question) sdk.ToolCallUpdate {
	content := c.diffs(q.Details)
	if content == nil {
		content = []sdk.ToolCallContent{plain(ask.Show(q))}
	}
	return sdk.ToolCallUpdate{
		ToolCallId: c.id, Title: sdk.PatchSet(sanitize.Line(q.Question) + " (" + c.title() + ")"), Kind: sdk.PatchSet(c.kind()),
		Content: sdk.PatchSet(content), RawInput: sdk.PatchSet(q.Args),
	}
}

func (c *call) outcome(r journal.ToolResult) (sdk.ToolCallStatus, []sdk.ToolCallContent) {
	var details struct {
		tool.Change
		tool.BashDetails
	}
	_ = jsonx.Unmarshal(r.Details, &details) // other tools have neither
	if details.Diff != "" {
		c.locate(details.Path) // the model may have spelled it otherwise
	}
	content := c.diffs(details.Diff)
	if details.DiffCut {
		content = append(content, plain("Only the start of this change is shown."))
	} else if content == nil {
		content = append(content, plain(r.Content.Text()))
	}
	for _, block := range r.Content {
		if block.Type == model.Image {
			content = append(content, sdk.ToolContent(sdk.ImageBlock(base64.StdEncoding.EncodeToString(block.Data), block.MediaType)))
		}
	}
	if r.IsError || details.ExitCode != 0 {
		return sdk.ToolCallStatusFailed, content
	}
	return sdk.ToolCallStatusCompleted, content
}

// diffs returns the text before and after, for each hunk of a unified diff of the call's file.
func (c *call) diffs(unified string) (content []sdk.ToolCallContent) {
	for _, hunk := range strings.Split(unified, "\n@@ ")[1:] {
		_, body, _ := strings.Cut(hunk, "\n")
		// The split took the newline that ends each hunk but the last.
		lines := strings.SplitAfter(strings.TrimSuffix(body, "\n")+"\n", "\n")
		var before, after strings.Builder
		for i, line := range lines[:len(lines)-1] {
			if strings.HasPrefix(lines[i+1], `\`) { // no newline at the end of the file
				line = strings.TrimSuffix(line, "\n")
			}
			if strings.IndexAny(line, " -") == 0 {
				before.WriteString(line[1:])
			}
			if strings.IndexAny(line, " +") == 0 {
				after.WriteString(line[1:])
			}
		}
		if strings.HasPrefix(unified, "--- /dev/null\n") {
			return []sdk.ToolCallContent{sdk.ToolDiffContent(c.path, after.String())}
		}
		content = append(content, sdk.ToolDiffContent(c.path, after.String(), before.String()))
	}
	return content
}

// plain keeps text from being read as Markdown.
func plain(text string) sdk.ToolCallContent {
	return sdk.ToolContent(sdk.TextBlock(sanitize.Fenced(sanitize.Text(text))))
}
