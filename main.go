package astralis

import "github.com/astralis-go/astralis/internal/host/child"

// Main is the main function of a workflow that "astralis run" builds and starts.
// That command supplies the input, the models and the person to ask. A program
// of your own calls [Workflow.Run] instead.
func Main[In, Out any](w *Workflow[In, Out]) {
	defined.closed.Store(true)
	child.Workflow[Options, rawResult]{
		Name:     w.name,
		Input:    w.input.JSON,
		Output:   w.output.JSON,
		Connect:  withParent,
		Start:    w.start,
		Resume:   w.resume,
		Replay:   w.replayFile,
		Rehearse: w.rehearse,
		RunBatch: runBatch,
	}.Main()
}

// withParent completes the options of a job with the parts that stay in the parent.
func withParent(opts Options, parent child.Parent[Options]) Options {
	opts.Provider = parent.Provider
	opts.keeper = parent.Keeper
	opts.Approver = parent.Approver
	opts.OnEvent = parent.OnEvent
	opts.OnDelta = parent.OnDelta
	if parent.Journal != nil {
		opts.Journal = parent.Journal(opts.RunID)
		opts.Past = parent.Past
		opts.cluster = parent.Cluster
		opts.code = parent.Code
	}
	return opts
}
