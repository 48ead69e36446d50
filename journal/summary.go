package journal

import (
	"strings"
	"time"
)

// A Summary is what the two ends of a journal say about its run.
type Summary struct {
	ID       string    `json:"id"`
	Path     string    `json:"path"`
	Workflow string    `json:"workflow"`
	Title    string    `json:"title,omitempty"`
	Source   string    `json:"source,omitempty"`
	Cwd      string    `json:"cwd"`
	Status   Status    `json:"status"`
	Began    time.Time `json:"began"`
	Updated  time.Time `json:"updated"`
	Events   int       `json:"events"`
	Bytes    int64     `json:"bytes"`
	// FailedItems counts, in a run that is done, the items that a resume would try again.
	FailedItems int `json:"failedItems,omitempty"`
	// Wake and Mail are those of a run that is parked, as in [RunParked].
	Wake time.Time `json:"wake,omitzero"`
	Mail int       `json:"-"`
	// Reason and Tried are those of a run that is interrupted, or that a resume could not
	// take further and left parked, as in [RunInterrupted]. Tried is joined by spaces.
	Reason Reason `json:"reason,omitempty"`
	Tried  string `json:"-"`
	// Remote is true if the run is on other machines, and only their workers add to it.
	Remote bool `json:"-"`
}

// Begin takes in a journal's first event.
func (s *Summary) Begin(first *Event) error {
	start, err := Decode[RunStart](first)
	if err != nil {
		return err
	}
	s.ID = first.RunID
	s.Began = first.Time
	s.Workflow = start.Workflow
	s.Title = start.Title
	s.Source = start.Source
	s.Cwd = start.Cwd
	s.End(first)
	return nil
}

// End takes in a journal's last event, in place of any that it took before. It can't
// tell a run that has crashed from one that is running.
func (s *Summary) End(last *Event) {
	var end RunEnd
	var parked RunParked
	var stop RunInterrupted
	// An event that is damaged still says how the run stands.
	switch last.Type {
	case TypeRunEnd:
		end, _ = Decode[RunEnd](last)
	case TypeRunInterrupted:
		stop, _ = Decode[RunInterrupted](last)
	case TypeRunParked:
		parked, _ = Decode[RunParked](last)
		if parked.Stopped != nil {
			stop = *parked.Stopped
		}
	}
	s.Status = last.Type.RunStatus()
	s.Updated = last.Time
	s.Events = last.Seq
	s.FailedItems = end.FailedItems
	s.Wake = parked.Wake
	s.Mail = parked.Mail
	s.Reason = stop.Reason
	s.Tried = strings.Join(stop.Tried, " ")
}
