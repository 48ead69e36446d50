package astralis

import (
	"encoding/json"
	"fmt"
	"sync"

	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// This file reads the answers that are sent to a run. Package mailbox has the rules.

// runMail is a run's mail, as one process uses it up.
type runMail struct {
	blobs store.RunBlobs // through which the store is reached
	// onRecord is how questions and letters stood when the run was resumed, or nil.
	onRecord *mailbox.Box

	mu      sync.Mutex
	letters []mailbox.Letter // as last read
	taken   map[string]bool  // by this process
	// seen counts the letters that were there when the run was resumed, which every wait looks at.
	seen int
}

// takeUp reads the mail of a run that is being resumed, and adds to resumed the answers that
// it holds for open questions. The user's own answers must agree with those.
func (m *runMail) takeUp(past *journal.Run, resumed *journal.RunResumed, knownEmpty bool) (err error) {
	var mail []json.RawMessage
	if !knownEmpty {
		if mail, err = store.MailOf(m.blobs); err != nil {
			return fmt.Errorf("the mail of run %s can't be read: %w", past.ID, err)
		}
	}
	m.letters = mailbox.Letters(mail)
	m.onRecord = mailbox.Read(past, mail)
	if !m.onRecord.Canceled() { // that is for a worker to act on, even if the run parks first
		m.seen = len(mail)
	}
	if resumed.AskAgain { // mail that came with the journal can't speak for the user either
		for _, letter := range m.letters {
			if letter.Answer != nil {
				m.taken[letter.ID] = true
				resumed.SetAside = append(resumed.SetAside, letter.ID)
			}
		}
		return nil
	}
	resumed.Answers, err = m.onRecord.Merge(resumed.Answers)
	for _, answer := range resumed.Answers {
		m.taken[answer.Letter] = true
	}
	return err
}

// asking returns the question that a step had open when the run was resumed.
func (m *runMail) asking(stepID string) (_ mailbox.Asking, open bool) {
	if m.onRecord == nil {
		return mailbox.Asking{}, false
	}
	return m.onRecord.Asking(stepID)
}

// take uses up the first letter that answers a question, and returns its answer, or nil.
func (m *runMail) take(a mailbox.Asking) (*journal.Approval, error) {
	if a.Seq == 0 && !a.Early {
		return nil, nil
	}
	mail, err := store.MailOf(m.blobs)
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(mail) > len(m.letters) {
		m.letters = append(m.letters, mailbox.Letters(mail[len(m.letters):])...)
	}
	for _, letter := range m.letters {
		if letter.Answers(a) && !m.taken[letter.ID] && (m.onRecord == nil || !m.onRecord.Spent(letter.ID)) {
			m.taken[letter.ID] = true
			return &journal.Approval{Question: a.Question, Decision: *letter.Answer, Letter: letter.ID}, nil
		}
	}
	return nil, err
}

// settled counts the letters, from the first, of which another resume could make nothing more.
func (m *runMail) settled() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.seen
	for n < len(m.letters) && m.letters[n].Answer != nil && m.taken[m.letters[n].ID] {
		n++
	}
	return n
}
