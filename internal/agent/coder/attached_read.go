package coder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/media"
	"github.com/astralis-go/astralis/internal/text/mention"
	"github.com/astralis-go/astralis/internal/text/pdf"
	"github.com/astralis-go/astralis/internal/text/search"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// This file reads what a message names, with the agent's own tools and under their policy.

// maxListed is how many of a folder's entries are attached.
const maxListed = 200

// An attachment is a text, or else an image or a PDF.
type attachment struct {
	text string
	file *model.File
	size string // for the user
}

func attachmentOf(file model.File) attachment {
	kind := "image"
	if pdf.Is(file.Data) {
		kind = "PDF"
	}
	return attachment{file: &file, size: fmt.Sprintf("%s, %d KB", kind, (len(file.Data)+999)/1000)}
}

// A mentionReader reads what one message names.
type mentionReader struct {
	coder *Coder
	rule  tool.Rule
	// attended says that the user is there.
	attended bool
}

func (c *Coder) newMentionReader(attended bool) mentionReader {
	return mentionReader{coder: c, attended: attended, rule: tool.All(fileBoundsOf(c).readable(), tool.RuleFunc(c.readRule))}
}

// readArgs are those of both read and ls.
type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitzero"`
	Limit  int    `json:"limit,omitzero"`
}

// read returns what a mention names, with at most room bytes of text, or why it is left out.
func (r mentionReader) read(ctx context.Context, m mention.Mention, room int) (attachment, error) {
	args := readArgs{Path: mention.Abs(r.coder.project(), m.Path)}
	switch {
	case !dirs.Exists(args.Path):
		return attachment{}, errors.New("there is no such file")
	case !r.coder.offers("read"):
		return attachment{}, errors.New("the agent may not read files")
	case dirs.IsFolder(args.Path):
		args.Limit = maxListed
		text, page, err := r.page(ctx, tool.Ls(), args, room)
		return attachment{text: text, size: "a list of " + counted(page.Shown, "entry", "entries")}, err
	case mention.IsMedia(m.Path):
		return r.media(ctx, m.Path, args)
	case m.First > 0:
		args.Offset = m.First
		args.Limit = m.Last - m.First + 1
	}
	text, page, err := r.page(ctx, tool.Read(), args, room)
	switch {
	case err != nil:
		return attachment{}, err
	case page.Total == nil && page.Shown == 0, search.IsBinary(text):
		return attachment{}, errors.New("it is not text, and is not named as an image or a PDF")
	case m.First > 0 && page.Shown == 0:
		return attachment{}, errors.New("the file ends before that line")
	case page.CutLines > 0, page.NextOffset > 0 && (args.Limit == 0 || page.Shown < args.Limit):
		return attachment{}, errNoRoom
	}
	return attachment{text: text, size: counted(page.Shown, "line", "lines")}, nil
}

// page returns what a tool gives, with no secret in it.
func (r mentionReader) page(ctx context.Context, t tool.Tool, args readArgs, room int) (text string, page tool.Page, err error) {
	result, err := r.call(ctx, t, args, false)
	if err != nil {
		return "", page, err
	}
	if len(result.Text) > room {
		return "", page, errNoRoom
	}
	err = jsonx.Unmarshal(result.Details, &page)
	return r.coder.secrets.Current().Text(result.Text), page, err
}

// media returns an image or a PDF. Those are mostly dragged in from outside the workspace,
// which is the user's yes to reading them. With no user there, they need none or are left out.
func (r mentionReader) media(ctx context.Context, name string, args readArgs) (attachment, error) {
	file := model.File{Name: name}
	load := tool.Read()
	load.Run = func(_ context.Context, call tool.Call) (_ tool.Result, err error) {
		path, _ := call.Path()
		file.Data, err = readMedia(path)
		return tool.Result{}, err
	}
	if _, err := r.call(ctx, load, args, r.attended && !r.linksOut(args.Path)); err != nil {
		return attachment{}, err
	}
	return attachmentOf(file), nil
}

// linksOut reports whether a name in the workspace leads out of it. A repository
// or a command may have chosen where to, so that is not the file that the user has named.
func (r mentionReader) linksOut(path string) bool {
	workspace := r.coder.project()
	return realpath.Within(filepath.Clean(path), workspace) && !realpath.Within(realpath.Of(path), workspace)
}

// readMedia returns the bytes at a real path, if they are those of an image or a PDF.
func readMedia(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > pdf.MaxBytes {
		return nil, fmt.Errorf("it is not a plain file of at most %d MB", pdf.MaxBytes/1_000_000)
	}
	file, err := os.OpenInRoot(filepath.Split(path))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, pdf.MaxBytes))
	if err == nil && !media.Is(data) {
		return nil, errors.New("it is not a PNG, JPEG, GIF or WebP image, or a PDF")
	}
	return data, err
}

// call runs a tool if the policy allows that, or would ask and the answer is yes.
func (r mentionReader) call(ctx context.Context, t tool.Tool, args readArgs, yes bool) (tool.Result, error) {
	set, err := tool.NewSet(tool.Policy{t.Name: r.rule}, r.coder.hidingSecrets(t))
	if err != nil {
		return tool.Result{}, err
	}
	encoded, _ := jsonx.Marshal(args) // plain data
	admitted, err := set.Admit(t.Name, encoded)
	if refusal, ok := errors.AsType[*tool.PolicyError](err); ok {
		return tool.Result{}, errors.New(strings.TrimSuffix(refusal.Reason, "."))
	}
	if err != nil {
		return tool.Result{}, err
	}
	if admitted.Question != "" && !yes {
		return tool.Result{}, errors.New("reading it needs your yes, so the agent must ask for it")
	}
	return admitted.Tool.Run(ctx, tool.Call{Args: admitted.Args})
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
