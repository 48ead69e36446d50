package coder

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/jobstatus"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/sandbox/forward"
	"github.com/astralis-go/astralis/tool"
)

const (
	jobTool = "job"
	// maxAnnounced is how many URLs of one job are journaled. A test suite may open any number.
	maxAnnounced = 5
)

// background has the jobs of the task or the conversation, and tells the user and the model about them.
type background struct {
	*tool.Jobs
	hold hold

	mu   sync.Mutex
	show func([]tool.Job)
	// record journals an event of the task or the turn, and is nil between turns.
	record func(journal.Payload)
	// announced has the URLs that have been journaled, by job.
	announced map[int][]string
	// reopened says that the model has yet to learn that an earlier world has gone.
	reopened bool
}

func newBackground() *background {
	b := &background{announced: map[int][]string{}}
	b.Jobs = tool.NewJobs(b.changed)
	b.hold.jobs = b.Jobs
	return b
}

// Jobs returns the commands that are running in the background.
func (c *Coder) Jobs() []tool.Job { return c.jobs.Running() }

// StopJobs ends the jobs that match, and returns them. It can be called during a turn.
func (c *Coder) StopJobs(match func(tool.Job) bool) []tool.Job { return c.jobs.Stop(match) }

// ShowJobs has show called, from any goroutine, with the running jobs whenever they change.
func (c *Coder) ShowJobs(show func([]tool.Job)) {
	c.jobs.mu.Lock()
	defer c.jobs.mu.Unlock()
	c.jobs.show = show
}

func (b *background) changed() {
	b.announce()
	b.hold.endIfIdle()
}

// announce shows the running jobs, and journals the URLs that are new.
func (b *background) announce() {
	b.mu.Lock()
	defer b.mu.Unlock()
	running := b.Running()
	if b.show != nil {
		b.show(running)
	}
	if b.record == nil {
		return
	}
	for _, job := range running {
		for _, url := range job.URLs {
			if known := b.announced[job.ID]; len(known) < maxAnnounced && !slices.Contains(known, url) {
				b.announced[job.ID] = append(known, url)
				b.record(jobstatus.Event{Job: job.ID, Command: job.Command, URL: url})
			}
		}
	}
}

// recordAtTop journals an event under no step. A task or a turn must be running.
func (b *background) recordAtTop(event journal.Payload) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.record(event)
}

// recordIn has events journaled in the run of ctx, until stop is called.
func (b *background) recordIn(ctx context.Context) (stop func()) {
	b.setRecord(func(event journal.Payload) {
		_ = astralis.Record(ctx, event) // a journal that fails stops the run itself
	})
	return func() { b.setRecord(nil) }
}

func (b *background) setRecord(record func(journal.Payload)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.record = record
}

// publisher returns what opens the ports of one job on the user's loopback.
func (c *Coder) publisher() func(ports []int) []string {
	forwarder := forward.New(c.world)
	return func(ports []int) (urls []string) {
		for _, port := range forwarder.Set(ports) {
			urls = append(urls, port.URL())
		}
		return urls
	}
}

// worldGone is what a model is told whose jobs and /tmp were those of an earlier process.
const worldGone = "The work has been reopened. Any earlier background job has ended, and the sandbox's /tmp is empty."

// inbox returns what the model has yet to be told.
func (b *background) inbox() (messages []astralis.Incoming) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.reopened {
		b.reopened = false
		messages = append(messages, astralis.Incoming{Text: worldGone})
	}
	for _, news := range b.News() {
		messages = append(messages, astralis.Incoming{Text: news})
	}
	return messages
}

// reopen has the model told that the world has gone, if the events show that it may count on
// a job or on /tmp, and has not been told since.
func (c *Coder) reopen(events []*journal.Event) {
	used := false
	for _, e := range events {
		switch e.Type {
		case journal.TypeToolCall, journal.TypeToolResult:
			used = used || c.refersToWorld(e.Data)
		case journal.TypeAgentNotice:
			used = used && !bytes.Contains(e.Data, []byte(worldGone))
		}
	}
	c.jobs.mu.Lock()
	defer c.jobs.mu.Unlock()
	c.jobs.reopened = used
}

// refersToWorld reports whether a call or its result names a job, or a path in /tmp that is not the workspace's.
func (c *Coder) refersToWorld(data []byte) bool {
	elsewhere := bytes.ReplaceAll(data, []byte(c.boxConfig.Dir()), nil)
	return bytes.Contains(elsewhere, []byte("/tmp")) || bytes.Contains(data, []byte(`"jobState"`))
}

// endJobs ends every job, and journals that in the run of ctx.
func (c *Coder) endJobs(ctx context.Context, recorder *changeRecorder) error {
	running := c.jobs.Running()
	c.jobs.Close()
	for _, job := range running {
		if err := astralis.Record(ctx, jobstatus.Event{Job: job.ID, Command: job.Command, Stopped: true}); err != nil {
			return err
		}
	}
	return recorder.followJobs(ctx, "")
}

// renewWorld ends the jobs and the world of a task or a conversation, so that the next starts afresh.
func (c *Coder) renewWorld() {
	c.jobs.Close()
	c.jobs.hold.drop()
	c.network.close()
	c.world.Close()
	c.world = sandbox.NewWorld(c.box)
	c.network = c.newNetwork()

	c.jobs.mu.Lock()
	defer c.jobs.mu.Unlock()
	clear(c.jobs.announced)
	c.jobs.reopened = false
}
