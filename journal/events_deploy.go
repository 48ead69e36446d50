package journal

// ReplyKept lets a reply or a context cut on record stand, although the code now makes another request.
type ReplyKept struct {
	// Was is the hash on record, of the request or of the conversation that was cut, and Now what the code makes.
	Was string `json:"was"`
	Now string `json:"now"`
	// Named is the model that the code now names, if it names one.
	Named string `json:"named,omitempty"`
}

// ChangeAsked is the answer that a step's code got when it asked whether the run predates a change.
type ChangeAsked struct {
	Name     string `json:"name"`
	Predates bool   `json:"predates"`
}

// EventType implements [Payload].
func (ReplyKept) EventType() Type { return TypeReplyKept }

// EventType implements [Payload].
func (ChangeAsked) EventType() Type { return TypeChangeAsked }
