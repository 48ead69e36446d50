package postgres

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"

	"github.com/astralis-go/astralis/internal/store"
)

// Mail returns the run's messages, oldest first.
func (s *Store) Mail(ctx context.Context, runID string) ([]json.RawMessage, error) {
	if checkID(runID) != nil {
		return nil, nil
	}
	return s.blobsOf(ctx, runID, callerPatience).Mail()
}

// A mailbox is a run's mail, and whether a certain post is in it.
type mailbox struct {
	Messages [][]byte
	Posted   bool
}

const readMailbox = `
	SELECT array(SELECT message FROM astralis_mail WHERE run = $1 ORDER BY number),
		EXISTS (SELECT FROM astralis_mail WHERE run = $1 AND origin = $2)
	FROM astralis_runs WHERE id = $1`

// addMail adds the messages $4, if the mailbox still has $2.
const addMail = `
	WITH run AS (
		UPDATE astralis_runs SET mail = mail + cardinality($4::bytea[]) WHERE id = $1 AND mail = $2 RETURNING id
	)
	INSERT INTO astralis_mail
	SELECT id, $2 + number, $3, message FROM run, unnest($4) WITH ORDINALITY AS added (message, number)
	RETURNING true`

// Post adds the messages that decide returns, given the run's mail so far. It holds no
// lock meanwhile, and asks again if other mail has come.
func (s *Store) Post(ctx context.Context, runID string, decide func(earlier []json.RawMessage) ([]json.RawMessage, error)) error {
	origin := rand.Int64()
	defer s.watches.signal(subject{store.NewMail, runID}, subject{change: store.Due})
	for {
		found, err := queryRun(ctx, s, runID, pgx.RowToStructByPos[mailbox], readMailbox, origin)
		if err != nil || found[0].Posted { // by a try whose reply was lost
			return err
		}
		var earlier []json.RawMessage
		for _, message := range found[0].Messages {
			earlier = append(earlier, message)
		}
		messages, err := decide(earlier)
		if err != nil || len(messages) == 0 {
			return err
		}
		var lines [][]byte
		for _, message := range messages {
			if bytes.ContainsRune(message, '\n') {
				return fmt.Errorf("a message must be one line: %q", message)
			}
			lines = append(lines, message)
		}
		added, err := query(ctx, s.db, pgx.RowTo[bool], addMail, runID, len(earlier), origin, lines)
		if err != nil || len(added) > 0 {
			return err
		}
	}
}
