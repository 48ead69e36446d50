package tool

import (
	"fmt"
	"slices"
)

// job describes the command as it stands.
func (e *execution) job() Job {
	e.mu.Lock()
	defer e.mu.Unlock()
	return Job{
		ID:       e.id,
		Command:  e.launch.Args.Command,
		Started:  e.started,
		ReadOnly: e.launch.Command.ReadOnly,
		Ports:    slices.Clone(e.ports),
		URLs:     slices.Clone(e.urls),
	}
}

// becomeJob gives the command its id, and opens its ports to the user.
func (e *execution) becomeJob(id int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.id = id
	e.urls = e.launch.Publish(e.ports)
}

// listenOn takes note of the ports that the command listens on. Only a job's are published.
func (e *execution) listenOn(ports []int) {
	e.mu.Lock()
	announce := e.id != 0 && !slices.Equal(ports, e.ports)
	e.ports = ports
	if announce {
		e.urls = e.launch.Publish(ports)
	}
	e.mu.Unlock()

	if len(ports) > 0 {
		e.noteListening()
	}
	if announce {
		e.Jobs.changed()
	}
}

// ports returns those that the running jobs were last seen to listen on. J may be nil.
func (j *Jobs) ports() (ports []int) {
	if j == nil {
		return nil
	}
	for _, job := range j.Running() {
		ports = append(ports, job.Ports...)
	}
	return ports
}

// localURLs publishes the ports of a command outside the sandbox, which are the host's already.
func localURLs(ports []int) (urls []string) {
	for _, port := range ports {
		urls = append(urls, fmt.Sprintf("http://localhost:%d", port))
	}
	return urls
}
