package wire

import (
	"slices"
	"strings"

	"github.com/astralis-go/astralis/model"
)

// noText stands for a prompt or a result that is blank.
const noText = "(no text)"

// History returns a request's messages as this model and server can take them.
// The request is left as it was. A history that grows keeps its start, and so a
// prompt cache stays warm.
func (s *Server) History(req *model.Request) []model.Message {
	d := s.demands()
	history := make([]model.Message, 0, len(req.Messages))
	for _, m := range req.Messages {
		m.Content = s.content(m, d)
		if !slices.ContainsFunc(m.Content, isSaid) {
			if m.Role == model.RoleAssistant {
				continue
			}
			m.Content = model.TextContent(noText)
		}
		history = append(history, m)
	}
	history = pairCalls(history, d.shortIDs)
	limitFiles(history, d.files)
	if d.textResults {
		history = FilesAfterResults(history)
	}
	return d.takeTurns(history)
}

// content returns a copy of a message's content, less another model's thinking and
// opaque data, and with no file that this model can't read.
func (s *Server) content(m model.Message, d demands) model.Content {
	own := m.Model == s.Info.Name
	dropsText := d.bareCalls && len(m.Content.Calls()) > 0
	content := make(model.Content, 0, len(m.Content))
	for _, b := range m.Content {
		if !own {
			b.Opaque = nil
		}
		if b.IsFile() && b.Name != "" && m.Role == model.RoleUser {
			content = append(content, nameOf(b))
		}
		switch {
		case b.Type == model.Thinking && !own:
			continue
		case b.Type == model.Text && (dropsText || b.Text == "" && b.Opaque == nil):
			continue
		case b.Type == model.Image && !s.Info.Images:
			b = fileNote(b, "this model cannot read images")
		case b.Type == model.PDF && !s.Info.PDF:
			b = fileNote(b, "this model cannot read PDFs")
		case b.Type == model.Image:
			b = d.readable(b)
		}
		content = append(content, b)
	}
	for d.thinkingLeads && len(content) > 0 && !isSaid(content[len(content)-1]) {
		content = content[:len(content)-1]
	}
	return content
}

// isSaid reports whether a block is more than thinking or white space.
func isSaid(b model.Block) bool {
	return b.Type != model.Thinking && (b.Type != model.Text || strings.TrimSpace(b.Text) != "")
}
