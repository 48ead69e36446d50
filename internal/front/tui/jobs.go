package tui

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/front/slash"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/tool"
)

// jobs lists the commands that run in the background, or stops some.
func (a *app) jobs(_ context.Context, args string) error {
	verb, which := slash.CutWord(args)
	switch {
	case verb == "":
		a.listJobs()
		return nil
	case verb != "stop" || which == "":
		return errors.New("use /jobs to list them, and /jobs stop with an id or all")
	}
	stopped := a.agent.StopJobs(func(job tool.Job) bool { return which == "all" || which == strconv.Itoa(job.ID) })
	if len(stopped) == 0 {
		return errors.New("no such job is running; /jobs lists them")
	}
	a.noteStopped(stopped)
	return nil
}

func (a *app) listJobs() {
	var rows [][2]string
	for _, job := range a.agent.Jobs() {
		parts := []string{clip.Line(job.Command, 200), time.Since(job.Started).Truncate(time.Second).String()}
		rows = append(rows, [2]string{strconv.Itoa(job.ID), strings.Join(append(parts, job.URLs...), " · ")})
	}
	if len(rows) == 0 {
		a.ui.Note("No job is running.")
		return
	}
	a.table("Jobs", rows)
	a.ui.Note("/jobs stop ID stops one.")
}

func (a *app) showJobs(running []tool.Job) {
	a.ui.SetStatus(func(status *console.Status) { status.Jobs = running })
}

func (a *app) noteStopped(jobs []tool.Job) {
	for _, job := range jobs {
		a.ui.Note(fmt.Sprintf("Stopped %s.", job))
	}
}
