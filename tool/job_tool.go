package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/sys/process"
)

// maxListedPorts bounds the ports that a note names.
const maxListedPorts = 5

// A JobState is how a job stands that has no exit code.
type JobState string

// The states.
const (
	JobRunning JobState = "running"
	JobStopped JobState = "stopped"
)

type jobArgs struct {
	ID   int     `json:"id"`
	Wait float64 `json:"wait,omitzero" jsonschema:"description=Seconds to wait for its end"`
	Stop bool    `json:"stop,omitzero"`
}

// Tool returns the tool "job", which reads a job's new output, and can first wait for the job or stop
// it. It starts nothing, so its rule can be [Unrestricted]. Its details are [BashDetails].
func (j *Jobs) Tool() Tool {
	t := typed("job", "Read a background job's new output, wait for it, or stop it.", j.attend)
	t.kind = KindJob
	return t
}

func (j *Jobs) attend(ctx context.Context, call Call, in jobArgs) (Result, error) {
	if in.Wait < 0 {
		return Result{}, errors.New("wait must be a positive number of seconds")
	}
	e, err := j.find(in.ID)
	if err != nil {
		return Result{}, err
	}
	e.watch(call)
	var notes []string
	var cutShort error
	if in.Wait > 0 {
		var limit time.Duration
		limit, notes = e.timeout(in.Wait)
		cutShort = e.await(ctx, limit, nil)
	}
	if in.Stop && cutShort == nil {
		e.stop(process.Gently(errStopped))
	}
	result, err := e.result(call, notes...)
	if cutShort != nil {
		return result, cutShort
	}
	return result, err
}

// jobNotes say how a job stands and, unless an earlier result has, where its ports and its
// output are. A command that is no job has none. The caller holds outputMu.
func (e *execution) jobNotes(job Job, d BashDetails) []string {
	if job.ID == 0 {
		return nil
	}
	var places []string
	if len(job.Ports) > 0 {
		places = append(places, "Commands reach it at "+firstFew(localURLs(job.Ports))+".")
	} else if d.State == JobRunning && isClosed(e.listening) {
		places = append(places, "It has stopped listening.")
	}
	if len(job.URLs) > 0 {
		places = append(places, "The user can open "+firstFew(job.URLs)+".")
	}
	where := e.stdout.file.whereabouts() // which makes the file, if it can
	if e.stdout.file.name != "" {
		places = append(places, where+".")
	}
	sentences := []string{standing(job.ID, d.State)}
	for _, place := range places {
		if !slices.Contains(e.placesTold, place) {
			sentences = append(sentences, place)
		}
	}
	e.placesTold = places
	return []string{strings.Join(sentences, " ")}
}

func standing(id int, state JobState) string {
	switch state {
	case JobRunning:
		return fmt.Sprintf("Job %d is running.", id)
	case JobStopped:
		return fmt.Sprintf("Job %d was stopped.", id)
	}
	return fmt.Sprintf("Job %d has ended.", id)
}

func firstFew(urls []string) string {
	text := strings.Join(urls[:min(len(urls), maxListedPorts)], ", ")
	if more := len(urls) - maxListedPorts; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
