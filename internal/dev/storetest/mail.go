package storetest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"testing"

	"github.com/astralis-go/astralis/internal/store"
)

// adding returns a decision to add these messages, whatever came before.
func adding(messages ...string) func([]json.RawMessage) ([]json.RawMessage, error) {
	return func([]json.RawMessage) (added []json.RawMessage, _ error) {
		for _, message := range messages {
			added = append(added, json.RawMessage(message))
		}
		return added, nil
	}
}

func post(t *testing.T, m store.Mailer, runID string, messages ...string) {
	t.Helper()
	expect(t, m.Post(t.Context(), runID, adding(messages...)), nil)
}

func hasMail(t *testing.T, m store.Mailer, runID, want string) {
	t.Helper()
	mail, err := m.Mail(t.Context(), runID)
	expect(t, err, nil)
	if got := fmt.Sprintf("%s", mail); got != want {
		t.Fatalf("the mail is %s, want %s", got, want)
	}
}

func mailerOf(t *testing.T, s store.Store) store.Mailer {
	m, ok := s.(store.Mailer)
	if !ok {
		t.Skip("the store keeps no mail")
	}
	return m
}

func testMail(t *testing.T, s store.Store) {
	m := mailerOf(t, s)
	ctx := t.Context()
	expect(t, m.Post(ctx, "run", adding("1")), fs.ErrNotExist)
	hasMail(t, m, "run", "[]")
	Start(t, s, "run")
	refused := errors.New("refused")
	expect(t, m.Post(ctx, "run", func([]json.RawMessage) ([]json.RawMessage, error) {
		return []json.RawMessage{[]byte("1")}, refused
	}), refused)
	post(t, m, "run")
	hasMail(t, m, "run", "[]")

	post(t, m, "run", `{"b": 1, "a": "\u0000"}`, "1")
	hasMail(t, m, "run", `[{"b": 1, "a": "\u0000"} 1]`)
}

// testPostsTakeTurns has each sender say how many messages came before its own.
func testPostsTakeTurns(t *testing.T, s store.Store) {
	m := mailerOf(t, s)
	Start(t, s, "run")
	const count = 4
	var senders sync.WaitGroup
	for sender := range count {
		senders.Go(func() {
			err := m.Post(t.Context(), "run", func(earlier []json.RawMessage) ([]json.RawMessage, error) {
				return adding(fmt.Sprintf("[%d,%d]", len(earlier), sender))(nil)
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	mail, err := m.Mail(t.Context(), "run")
	expect(t, err, nil)
	for i := range count {
		if len(mail) != count || !bytes.HasPrefix(mail[i], fmt.Appendf(nil, "[%d,", i)) {
			t.Fatalf("the mail is %s", mail)
		}
	}
}
