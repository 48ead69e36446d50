package journal

// BatchStart is written, under a fan-out, before some of its items go to
// another machine. That keeps a journal of its own for them.
type BatchStart struct {
	Key   string `json:"key"`
	Items int    `json:"items"`
}

// BatchEnd follows the events that were copied from the journal of a batch.
type BatchEnd struct {
	Key string `json:"key"`
	// Worker names the process that took the batch first.
	Worker string `json:"worker,omitempty"`
}

// EventType implements [Payload].
func (BatchStart) EventType() Type { return TypeBatchStart }

// EventType implements [Payload].
func (BatchEnd) EventType() Type { return TypeBatchEnd }
