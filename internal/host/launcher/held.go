package launcher

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/journal"
)

// Held is a run whose lease this process has.
type Held struct {
	Writer *journal.Writer
	// Past is what the journal holds. With nil, the run is new and has Input.
	Past  *journal.Run
	Input json.RawMessage
	// Queue has a new run only checked and recorded, for a worker to take.
	Queue bool
	// Code is the program's, on a worker. Drain, if set, ends when that wants the run back.
	Code  string
	Drain context.Context
}

// Hold has a child start or resume a run, and write through this process. If the child
// dies, the journal is left as it is. Hold does not close the writer.
func (p *Program) Hold(ctx context.Context, run Held, opts astralis.Options) (Result, error) {
	appender := (*runfile.Appender)(run.Writer)
	host := Host{Store: linesTo{appender}, Blobs: appender.Blobs(), Drain: run.Drain}
	if run.Past != nil {
		host.Past = linesOf(run.Past)
	}
	opts.RunID = run.Writer.RunID()
	opts.Source = p.Source
	job := Job{Input: string(run.Input), Options: opts, Code: run.Code, Served: opts.RunID, Queue: run.Queue}
	result, err := p.host(ctx, job, host)
	result.Journal = run.Writer.Path()
	return result, err
}

// linesOf returns the journal of a run, as a child is sent it.
func linesOf(run *journal.Run) (lines []byte) {
	for _, e := range run.Events {
		lines = e.AppendLine(lines)
	}
	return lines
}

// linesTo adds a child's lines to a journal as they are. The child has numbered them.
type linesTo struct{ *runfile.Appender }

func (l linesTo) Write(lines []byte) (int, error) {
	whole := func(buffer []byte, _ int) ([]byte, error) { return append(buffer, lines...), nil }
	return len(lines), l.Append(bytes.Count(lines, []byte("\n")), whole)
}
