package feed

import "github.com/astralis-go/astralis/model"

// Withdrawn says that what has been streamed of a step's latest reply is void.
type Withdrawn struct {
	StepID string
	// Note is for a view that can't take back the text that it has shown. It is empty if
	// there was none, if the run was stopped, or if the reply was whole and is turned down,
	// which a notice or an error then says.
	Note string
}

// withdraw forgets what was streamed.
func (s *Streamed) withdraw(d model.Delta) Withdrawn {
	withdrawn := Withdrawn{StepID: d.StepID}
	if s.Text && d.Reason != model.WithdrawnCanceled {
		withdrawn.Note = "The text above is withdrawn, and is no part of the reply."
	}
	*s = Streamed{}
	return withdrawn
}
