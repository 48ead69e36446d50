package postgres

import (
	"bytes"
	"fmt"
	"io/fs"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// This file turns a journal's summary into the columns of astralis_runs, and back.

const (
	// maxIDBytes is that of a folder's name, so that a run can be copied to one.
	maxIDBytes = 255
	// maxWriteBytes is the most in one event or blob. A message to Postgres may have 1 GiB.
	maxWriteBytes = 256 << 20
)

// isText reports whether Postgres can hold s as text.
func isText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

// checkID refuses an id that a run can't have.
func checkID(runID string) error {
	if !isText(runID) || len(runID) > maxIDBytes {
		return fmt.Errorf("the run id %.40q must be text of at most %d bytes", runID, maxIDBytes)
	}
	return runfile.CheckID(runID)
}

func checkSize(what string, data []byte) error {
	if len(data) > maxWriteBytes {
		return fmt.Errorf("%s has %d MiB, and in Postgres may have %d; keep large data in files, and pass their names", what, len(data)>>20, maxWriteBytes>>20)
	}
	return nil
}

func (s *Store) noRun(runID string) error {
	return &fs.PathError{Op: "open", Path: s.pathOf(runID), Err: fs.ErrNotExist}
}

// summarise takes into a summary the whole lines that its journal has grown by.
func summarise(s *journal.Summary, lines []byte) error {
	if len(lines) == 0 {
		return nil
	}
	if s.Events == 0 {
		line, _, _ := bytes.Cut(lines, []byte("\n"))
		first, err := parseEvent(line)
		if err != nil {
			return err
		}
		if err := s.Begin(first); err != nil {
			return err
		}
	}
	last, err := parseEvent(lines[bytes.LastIndexByte(lines[:len(lines)-1], '\n')+1:])
	if err != nil {
		return err
	}
	s.End(last)
	s.Bytes += int64(len(lines))
	return nil
}

func parseEvent(line []byte) (*journal.Event, error) {
	e := new(journal.Event)
	if err := jsonx.Unmarshal(line, e); err != nil {
		return nil, fmt.Errorf("a line is not a journal event: %w", err)
	}
	return e, nil
}

// columns hold the summaries of some runs, as an array for each column.
type columns struct {
	id, summary, workflow, status, tried []string
	events, mailSeen                     []int32
	began, dueWithoutMail, dueWithMail   []pgtype.Timestamptz
}

// The first ten arguments of a statement that takes [columns], and their names.
const (
	columnArrays = `$1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::integer[], $7::integer[],
		$8::timestamptz[], $9::timestamptz[], $10::timestamptz[]`
	columnNames = `id, summary, workflow, status, tried, events, mail_seen, began, due_without_mail, due_with_mail`
)

// args returns the arguments for [columnArrays], and then the others.
func (c *columns) args(others ...any) []any {
	return append([]any{c.id, c.summary, c.workflow, c.status, c.tried, c.events, c.mailSeen, c.began, c.dueWithoutMail, c.dueWithMail}, others...)
}

func (c *columns) add(runID string, s journal.Summary) {
	text, _ := jsonx.Marshal(s) // it was decoded from JSON
	tried := ""
	if store.Retries(s, "") {
		tried = s.Tried
	}
	c.id = append(c.id, runID)
	c.summary = append(c.summary, string(text))
	c.workflow = append(c.workflow, s.Workflow)
	c.status = append(c.status, string(s.Status))
	c.tried = append(c.tried, tried)
	c.events = append(c.events, int32(s.Events))
	c.mailSeen = append(c.mailSeen, int32(s.Mail))
	c.began = append(c.began, pgtype.Timestamptz{Time: s.Began, Valid: true})
	c.dueWithoutMail = append(c.dueWithoutMail, dueAt(s, s.Mail))
	c.dueWithMail = append(c.dueWithMail, dueAt(s, s.Mail+1))
}

// dueAt is [store.DueAt] for when the run has no lease.
func dueAt(s journal.Summary, mail int) pgtype.Timestamptz {
	if s.Status == journal.StatusRunning {
		s.Status = journal.StatusCrashed
		s.Updated = s.Began // or else each step would move the run in the index
	}
	at, due := store.DueAt(s, mail)
	return pgtype.Timestamptz{Time: at.Round(time.Microsecond), Valid: due}
}

// isHeld is the condition that a run's lease is alive. Nobody could renew it while the
// server was down, so its term begins again when that starts.
const isHeld = `(lease IS NOT NULL AND greatest(renewed, pg_postmaster_start_time()) + term > clock_timestamp())`

// A row is a run as it is read.
type row struct {
	ID       string
	Summary  string
	MailSeen int
	Tried    string
	Held     bool
}

// rowColumns are those of a [row].
const rowColumns = `id, summary, mail_seen, tried, ` + isHeld

func scanRow(from pgx.CollectableRow) (r row, _ error) {
	err := from.Scan(&r.ID, &r.Summary, &r.MailSeen, &r.Tried, &r.Held)
	return r, err
}

// stored returns the summary that the row was made from.
func (r row) stored() (s journal.Summary, _ error) {
	if err := jsonx.Unmarshal([]byte(r.Summary), &s); err != nil {
		return s, fmt.Errorf("the summary of run %s is damaged: %w", r.ID, err)
	}
	s.Mail = r.MailSeen
	s.Tried = r.Tried
	return s, nil
}
