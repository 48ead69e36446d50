package tool

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/astralis-go/astralis/internal/sys/process"
	"github.com/astralis-go/astralis/internal/text/clip"
)

// maxJobs is how many jobs may run at once.
const maxJobs = 16

// A Job is a command of [AgentBash] that runs on after its call.
type Job struct {
	// ID counts from 1.
	ID      int
	Command string
	Started time.Time
	// ReadOnly is true if it can't change the workspace.
	ReadOnly bool
	// Ports are the TCP ports that it listens on, and URLs where the user can open them.
	Ports []int
	URLs  []string
}

// String names the job by its id and the start of its command.
func (j Job) String() string { return fmt.Sprintf("job %d (%s)", j.ID, clip.Line(j.Command, 60)) }

// Jobs are the background commands of one task or conversation. They are safe for concurrent use.
type Jobs struct {
	changed func()
	// errands are run by whichever call is waiting for a command.
	errands chan errand
	// following has a goroutine for each job, until its end has been announced.
	following sync.WaitGroup

	mu  sync.Mutex
	all []*execution // the job with id n is at n-1
	// told has the jobs whose end a model knows of.
	told map[*execution]bool
}

// NewJobs returns an empty set of jobs, for [AgentBashOptions]. Changed, unless it is nil, is
// called from any goroutine when a job starts or ends, or its ports change. Close the set afterwards.
func NewJobs(changed func()) *Jobs {
	if changed == nil {
		changed = func() {}
	}
	return &Jobs{changed: changed, errands: make(chan errand), told: map[*execution]bool{}}
}

// Running returns the jobs that have not ended, oldest first.
func (j *Jobs) Running() (jobs []Job) {
	for _, e := range j.running() {
		jobs = append(jobs, e.job())
	}
	return jobs
}

func (j *Jobs) running() []*execution {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(j.all), (*execution).isOver)
}

// Stop ends the running jobs that match, and returns them once none of their processes is left.
func (j *Jobs) Stop(match func(Job) bool) (stopped []Job) {
	var stopping sync.WaitGroup
	defer stopping.Wait()
	for _, e := range j.running() {
		if job := e.job(); match(job) {
			stopped = append(stopped, job)
			stopping.Go(func() { e.stop(process.Gently(errStopped)) })
		}
	}
	return stopped
}

// Close ends all the jobs at once, and forgets them. No call of their tools may be running.
// The set can then be used afresh.
func (j *Jobs) Close() {
	for _, e := range j.running() {
		e.end(errStopped)
	}
	j.following.Wait()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.all = nil
	clear(j.told)
}

// News returns a sentence for a model about each job that has ended, unless an earlier
// one or a result has said so. It suits the Inbox of an agent's loop.
func (j *Jobs) News() (news []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, e := range j.all {
		if e.isOver() && !j.told[e] {
			j.told[e] = true
			news = append(news, fmt.Sprintf("Background %s %s.", e.job(), e.outcome()))
		}
	}
	return news
}

// outcome says how a job ended.
func (e *execution) outcome() string {
	switch {
	case e.err == nil:
		return fmt.Sprintf("has ended with exit code %d", e.exit.Code)
	case errors.Is(e.err, errStopped):
		return "was stopped by the user"
	case errors.As(e.err, new(timeoutError)):
		return "was killed at its timeout"
	}
	return "has failed: " + e.err.Error()
}

// checkRoom returns an error unless another job can start. J may be nil.
func (j *Jobs) checkRoom() error {
	if j == nil {
		return errors.New("background commands are not available here; start a server and use it in one command")
	}
	if len(j.running()) >= maxJobs {
		return fmt.Errorf("%d jobs are running, which is the limit; stop one first", maxJobs)
	}
	return nil
}

// adopt makes a running command a job. A limit other than zero ends it when that has passed.
func (j *Jobs) adopt(e *execution, limit time.Duration) {
	j.mu.Lock()
	j.all = append(j.all, e)
	e.becomeJob(len(j.all))
	j.mu.Unlock()
	j.changed()

	var timeout <-chan time.Time
	if limit > 0 {
		timeout = time.After(limit - time.Since(e.started))
	}
	j.following.Go(func() {
		select {
		case <-e.done:
		case <-timeout:
			e.stop(process.Gently(timeoutError(limit)))
		}
		j.changed()
	})
}

// find returns the job with the given id.
func (j *Jobs) find(id int) (*execution, error) {
	running := j.Running()
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case id >= 1 && id <= len(j.all):
		return j.all[id-1], nil
	case len(running) == 0:
		return nil, fmt.Errorf("there is no job %d, and none is running", id)
	}
	return nil, fmt.Errorf("there is no job %d; these are running: %v", id, running)
}

// noteTold notes that a result says how a job ended.
func (j *Jobs) noteTold(e *execution) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.told[e] = true
}
