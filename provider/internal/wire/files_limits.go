package wire

import (
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/model"
)

// This file keeps a request within what a server takes of images and PDFs.

// A fileLoad is a number of images and PDFs, and their size. As a limit, zero is none.
type fileLoad struct{ images, pdfs, bytes int }

// add counts a block n times. It may be any block, and n may be negative.
func (l *fileLoad) add(b model.Block, n int) {
	switch b.Type {
	case model.Image:
		l.images += n
	case model.PDF:
		l.pdfs += n
	}
	l.bytes += n * len(b.Data)
}

func loadOf(messages ...model.Message) (load fileLoad) {
	for _, m := range messages {
		for _, b := range m.Content {
			load.add(b, 1)
		}
	}
	return load
}

func (l fileLoad) exceeds(limit fileLoad) bool {
	over := func(n, most int) bool { return most > 0 && n > most }
	return over(l.images, limit.images) || over(l.pdfs, limit.pdfs) || over(l.bytes, limit.bytes)
}

// String words a limit.
func (l fileLoad) String() string {
	var parts []string
	if l.images > 0 {
		parts = append(parts, fmt.Sprint(l.images, " images"))
	}
	if l.pdfs > 0 {
		parts = append(parts, fmt.Sprint(l.pdfs, " PDFs"))
	}
	if l.bytes > 0 {
		parts = append(parts, fmt.Sprint(l.bytes/1e6, " MB of files"))
	}
	return strings.Join(parts, " or ")
}

// checkFiles refuses a request whose newest prompt alone has more files than the server
// takes. Older ones may be left out, but an answer made without these would be wrong.
func (s *Server) checkFiles(req *model.Request) error {
	for _, m := range slices.Backward(req.Messages) {
		if m.Role != model.RoleUser {
			break
		}
		load := loadOf(m)
		if load.bytes == 0 {
			continue
		}
		if limit := s.demands().files; load.exceeds(limit) {
			return &model.Error{
				Message: fmt.Sprintf("%s takes at most %v in a request, and the prompt has %d, of %.1f MB in all",
					s.Info.Name, limit, load.images+load.pdfs, float64(load.bytes)/1e6),
				Fix: "send fewer or smaller files in one step",
			}
		}
	}
	return nil
}

// fileCaveats tells the user of the files that [Server.History] leaves out of a request.
func (s *Server) fileCaveats(req *model.Request) (caveats []string) {
	const unread = `%s is not known to read %s, so they are not sent; if it does, set "%s": true on the model in the config`
	load := loadOf(req.Messages...)
	if load.images > 0 && !s.Info.Images {
		caveats = append(caveats, fmt.Sprintf(unread, s.Info.Name, "images", "images"))
	}
	if load.pdfs > 0 && !s.Info.PDF {
		caveats = append(caveats, fmt.Sprintf(unread, s.Info.Name, "PDFs", "pdf"))
	}
	if caveats != nil || load.bytes == 0 {
		return caveats
	}
	if limit := s.demands().files; load.exceeds(limit) {
		return []string{fmt.Sprintf("%s takes at most %v in a request, so the oldest are not sent", s.Info.Name, limit)}
	}
	return nil
}

// limitFiles puts notes in place of the oldest files, where there are too many for
// one request. It goes through the history as that grew, and each time that the limit is
// passed frees half of it, so that most requests start as the last one did.
func limitFiles(history []model.Message, limit fileLoad) {
	half := fileLoad{(limit.images + 1) / 2, (limit.pdfs + 1) / 2, limit.bytes / 2}
	var kept []*model.Block
	var load fileLoad
	dropOldest := func() {
		load.add(*kept[0], -1)
		*kept[0] = fileNote(*kept[0], "the provider takes only so many in one request")
		kept = kept[1:]
	}
	unseen := 0 // of those kept, how many have come since the model last spoke
	for i, m := range history {
		for j, b := range m.Content {
			if b.IsFile() {
				kept = append(kept, &m.Content[j])
				load.add(b, 1)
				unseen++
			}
		}
		if i+1 < len(history) && history[i+1].Role != model.RoleAssistant {
			continue // no request ended here
		}
		if load.exceeds(limit) {
			for load.exceeds(limit) || load.exceeds(half) && len(kept) > unseen {
				dropOldest()
			}
		}
		unseen = 0
	}
}
