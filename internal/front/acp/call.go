package acp

import (
	"cmp"
	"encoding/base64"
	"path/filepath"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/agent/plan"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/text/textdiff/unified"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// A call is a tool call as an editor sees it.
type call struct {
	id   sdk.ToolCallId
	tool feed.Tool
	dir  string // the workspace
	path string // absolute, if the call reads or changes one file

	outputDue bool // whether an update of the output is on its way
}

// locate sets the path of the call's file.
func (c *call) locate(path string) {
	c.path = path
	if !filepath.IsAbs(path) {
		c.path = filepath.Join(c.dir, path)
	}
}

var kinds = map[tool.Kind]sdk.ToolKind{
	tool.KindRead:    sdk.ToolKindRead,
	tool.KindSearch:  sdk.ToolKindSearch,
	tool.KindEdit:    sdk.ToolKindEdit,
	tool.KindExecute: sdk.ToolKindExecute,
	tool.KindTodo:    sdk.ToolKindThink,
	tool.KindFetch:   sdk.ToolKindFetch,
	tool.KindJob:     sdk.ToolKindExecute,
}

func (c *call) kind() sdk.ToolKind {
	if c.tool.Name == plan.Tool {
		return sdk.ToolKindSwitchMode
	}
	return cmp.Or(kinds[c.tool.Kind], sdk.ToolKindOther)
}

func (c *call) title() string {
	if c.tool.Name == plan.Tool {
		return "Plan"
	}
	return sanitize.Line(clip.Line(c.tool.String(), 200))
}

// question has all that the answer depends on. Some editors show only the title,
// so that says where a command would run.
func (c *call) question(q journal.Question) sdk.ToolCallUpdate {
	content := c.diffs(q.Details)
	if content == nil {
		content = []sdk.ToolCallContent{plain(ask.Show(q))}
	}
	return sdk.ToolCallUpdate{
		ToolCallId: c.id, Title: sdk.PatchSet(sanitize.Line(q.Question) + " (" + c.title() + ")"), Kind: sdk.PatchSet(c.kind()),
		Content: sdk.PatchSet(content), RawInput: sdk.PatchSet(q.Args),
	}
}

// outcome shows a result as its diffs if it has any, and otherwise as its text.
func (c *call) outcome(r feed.Result) (sdk.ToolCallStatus, []sdk.ToolCallContent) {
	if r.Diff != "" {
		c.locate(r.Path) // the model may have spelled it otherwise
	}
	content := c.diffs(r.Diff)
	if r.DiffCut {
		content = append(content, plain("Only the start of this change is shown."))
	} else if content == nil {
		content = append(content, plain(r.Content.Text()))
	}
	for _, block := range r.Content {
		if block.Type == model.Image {
			content = append(content, sdk.ToolContent(sdk.ImageBlock(base64.StdEncoding.EncodeToString(block.Data), block.MediaType)))
		}
	}
	if r.IsError || r.ExitCode != 0 {
		return sdk.ToolCallStatusFailed, content
	}
	return sdk.ToolCallStatusCompleted, content
}

// diffs returns the text before and after, for each hunk of a unified diff of the call's file.
func (c *call) diffs(text string) (content []sdk.ToolCallContent) {
	diff := unified.Parse(text)
	for _, hunk := range diff.Hunks {
		before, after := hunk.Text(unified.Removed), hunk.Text(unified.Added)
		if diff.Created {
			return []sdk.ToolCallContent{sdk.ToolDiffContent(c.path, after)}
		}
		content = append(content, sdk.ToolDiffContent(c.path, after, before))
	}
	return content
}

// plain keeps text from being read as Markdown.
func plain(text string) sdk.ToolCallContent {
	return sdk.ToolContent(sdk.TextBlock(sanitize.Fenced(sanitize.Text(text))))
}
