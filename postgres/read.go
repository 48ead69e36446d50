package postgres

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// readLines gets the next commits of a journal, up to 1000 of them or about 4 MiB.
const readLines = `
	SELECT lines FROM (
		SELECT seq, lines, sum(length(lines)) OVER (ORDER BY seq) - length(lines) AS before
		FROM astralis_lines WHERE run = $1 AND seq > $2::bigint ORDER BY seq LIMIT 1000
	) AS page
	WHERE before < 4 << 20 ORDER BY seq`

// Read returns the run's events whose seq is above after.
func (s *Store) Read(ctx context.Context, runID string, after int) (store.Cursor, error) {
	if checkID(runID) != nil {
		return nil, s.noRun(runID)
	}
	c := &cursor{ctx: ctx, store: s, runID: runID, after: after}
	err := c.readPage()
	if err == nil && len(c.unread) == 0 {
		err = s.checkExists(ctx, runID)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// A cursor reads a journal a page at a time, and holds no connection in between.
type cursor struct {
	ctx   context.Context
	store *Store
	runID string
	// after is the seq of the last event that is not to be returned.
	after int
	// unread has the rest of the page.
	unread []byte
}

func (c *cursor) Next() (*journal.Event, error) {
	if len(c.unread) == 0 {
		if err := c.readPage(); err != nil {
			return nil, err
		}
	}
	for len(c.unread) > 0 {
		line, rest, _ := bytes.Cut(c.unread, []byte("\n"))
		e, err := parseEvent(line)
		if err == nil && e.Seq == 1 {
			_, err = store.ReadLines(line) // which refuses a later format
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.store.pathOf(c.runID), err)
		}
		c.unread = rest
		if e.Seq > c.after {
			c.after = e.Seq
			return e, nil
		}
	}
	return nil, io.EOF
}

func (c *cursor) readPage() error {
	page, err := query(c.ctx, c.store.lookups, pgx.RowTo[[]byte], readLines, c.runID, c.after)
	c.unread = bytes.Join(page, nil)
	return err
}

func (c *cursor) Close() error { return nil }

// readContents gets the commits of some runs, and then their messages, each in order.
const readContents = `
	SELECT false AS is_mail, run, seq, lines FROM astralis_lines WHERE run = ANY($1)
	UNION ALL
	SELECT true, run, number, message FROM astralis_mail WHERE run = ANY($1)
	ORDER BY is_mail, run, seq`

// contentsOf returns all the lines and the mail of some runs, by their ids.
func (s *Store) contentsOf(ctx context.Context, runIDs []string) (journals map[string][]byte, mail map[string][]json.RawMessage, _ error) {
	type part struct {
		IsMail bool
		Run    string
		Number int
		Data   []byte
	}
	parts, err := query(ctx, s.db, pgx.RowToStructByPos[part], readContents, runIDs)
	journals = map[string][]byte{}
	mail = map[string][]json.RawMessage{}
	for _, p := range parts {
		if p.IsMail {
			mail[p.Run] = append(mail[p.Run], p.Data)
		} else {
			journals[p.Run] = append(journals[p.Run], p.Data...)
		}
	}
	return journals, mail, err
}
