package coder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/news"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/mention"
	"github.com/astralis-go/astralis/internal/text/pdf"
	"github.com/astralis-go/astralis/internal/text/picture"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// This file attaches to a message the files that came with it, and those that it names with @.

const (
	maxAttachments = 20
	// maxAttachedBytes bounds the text of them all. So does a quarter of the model's window.
	maxAttachedBytes = 128 << 10
)

// An UnsentError says that a message was not sent, and has left no trace, so the user should get it back.
type UnsentError struct{ Reason string }

func (e *UnsentError) Error() string { return e.Reason + ". Nothing was sent" }

// attach adds to a brief the given images and PDFs, and what the message names. It has
// the run's first step record what became of each. Attended says that the user is there.
func (c *Coder) attach(ctx context.Context, brief *Brief, message string, given []model.File, attended bool, opts *astralis.Options) error {
	attached := c.gather(ctx, message, given, attended, *opts)
	if len(attached.Items) == 0 {
		return nil
	}
	brief.Task += attached.text
	brief.Files = attached.Files
	if err := checkTakes(ctx, *opts, brief.Files); err != nil {
		return err
	}
	var first sync.Once
	opts.Hooks = append(slices.Clip(opts.Hooks), astralis.Hook{BeforeStep: func(ctx context.Context, _ astralis.StepInfo) (err error) {
		first.Do(func() { err = astralis.Record(ctx, attached.Attached) })
		return err
	}})
	return nil
}

// attachments are those of one message.
type attachments struct {
	news.Attached
	// text goes after the message.
	text string
}

func (c *Coder) gather(ctx context.Context, message string, given []model.File, attended bool, opts astralis.Options) (all attachments) {
	// A message that is tried again comes with the images that it named, which may be gone by now.
	named := slices.DeleteFunc(c.mentionsIn(Typed(message)), func(m mention.Mention) bool {
		return slices.ContainsFunc(given, func(f model.File) bool { return f.Name == m.Path })
	})
	if len(named) > 0 {
		reader := c.newMentionReader(attended)
		room := min(maxAttachedBytes, c.window(ctx, opts)) // at four bytes to a token
		for _, m := range named[:min(len(named), maxAttachments)] {
			got, err := reader.read(ctx, m, room-len(all.text))
			all.add(m.String(), got, err)
		}
		if extra := len(named) - maxAttachments; extra > 0 {
			all.add(counted(extra, "more file", "more files"), attachment{}, fmt.Errorf("a message can attach %d", maxAttachments))
		}
	}
	for _, file := range given {
		all.add(cmp.Or(file.Name, "an image"), attachmentOf(file), nil)
	}
	return all
}

func (all *attachments) add(name string, got attachment, err error) {
	if err != nil {
		all.Items = append(all.Items, news.Attachment{Name: name, LeftOut: err.Error()})
		return
	}
	all.Items = append(all.Items, news.Attachment{Name: name, Size: got.size})
	if got.file != nil {
		all.Files = append(all.Files, *got.file)
	} else {
		all.text += Attachment(name, got.text)
	}
}

// mentionsIn returns what the typed text names, each once. A word such as @Override names
// nothing, but the user must be told of an image that is not there.
func (c *Coder) mentionsIn(typed string) []mention.Mention {
	exists := func(path string) bool { return path != "" && dirs.Exists(mention.Abs(c.workspace, path)) }
	had := map[mention.Mention]bool{}
	return slices.DeleteFunc(mention.In(typed, exists), func(m mention.Mention) bool {
		again := had[m]
		had[m] = true
		return again || !exists(m.Path) && !mention.IsMedia(m.Path)
	})
}

// checkTakes returns an [*UnsentError] if a run's model can't read one of the files, or one is damaged.
func checkTakes(ctx context.Context, opts astralis.Options, files []model.File) error {
	info, err := opts.Provider.Describe(ctx, opts.Model)
	if err != nil {
		return nil //nolint:nilerr // the step reports it
	}
	for _, file := range files {
		kind, key, takes := "images", "images", info.Images
		if pdf.Is(file.Data) {
			kind, key, takes = "PDFs", "pdf", info.PDF
		}
		if !takes {
			return &UnsentError{fmt.Sprintf(`%s is not known to read %s, such as %s. Choose a model that does, or leave it out; if this one does, set "%s": true on it in the config`,
				info.Name, kind, cmp.Or(file.Name, "this one"), key)}
		}
		if err := checkIntact(file.Data); err != nil {
			return &UnsentError{fmt.Sprintf("%s can't be attached, since %v", cmp.Or(file.Name, "the file"), err)}
		}
	}
	return nil
}

// checkIntact returns what the step would find wrong with an image or a PDF.
func checkIntact(data []byte) (err error) {
	if pdf.Is(data) {
		_, err = pdf.Pages(data)
	} else {
		_, err = picture.Fit(data)
	}
	return err
}

// FilesOf returns the images and PDFs that a turn's message was sent with.
func (h *History) FilesOf(turn *Turn) ([]model.File, error) {
	i := slices.IndexFunc(turn.Step.Events, func(e *journal.Event) bool { return e.Type == news.TypeAttached })
	if i < 0 {
		return nil, nil
	}
	data, err := h.run.WithFiles(turn.Step.Events[i].Data)
	if err != nil {
		return nil, err
	}
	var attached news.Attached
	err = jsonx.Unmarshal(data, &attached)
	return attached.Files, err
}

var errNoRoom = errors.New("it is too long, so the agent will read what it needs")
