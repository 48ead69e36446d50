package astralis_test

import (
	"fmt"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
)

func TestInboxIsJournaledAndNotAskedAgain(t *testing.T) {
	var d disk
	var ran []string
	asked := 0
	w := agentWith(astralis.Loop{Tools: workshop(t, &ran), MaxTurns: 3, Inbox: func() []astralis.Incoming {
		asked++
		return []astralis.Incoming{{Text: fmt.Sprint("news ", asked)}}
	}})
	userTexts := func(m *astralistest.Model) (texts []string) {
		messages := m.Requests()[len(m.Requests())-1].Messages
		checkPaired(t, messages)
		for _, message := range messages {
			if message.Role == "user" {
				texts = append(texts, message.Content.Text())
			}
		}
		return texts
	}

	m := &astralistest.Model{Script: script{"agent": {use("open", "a"), answer(said{"done"})}}}
	d.succeeds(t, w, astralis.Options{Provider: m}, "done")
	equal(t, userTexts(m), []string{"Fix main.go.", "[news 1]", "[news 2]"})
	equal(t, asked, 2)

	d.crashAfter(t, journal.TypeToolResult, "1")
	m = &astralistest.Model{Script: script{"agent": {answer(said{"done"})}}}
	d.succeeds(t, w, astralis.Options{Provider: m}, "done")
	equal(t, userTexts(m), []string{"Fix main.go.", "[news 1]", "[news 3]"})
}
