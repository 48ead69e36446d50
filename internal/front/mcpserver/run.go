package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/journal"
)

// firstWithInputRequests is the version from which a server can't make a request during
// a call. It returns its questions instead, and is called again with the answers.
const firstWithInputRequests = "2026-07-28"

const (
	// gatherFor is how long a question waits for those of parallel steps, since
	// clients limit how often they repeat a call.
	gatherFor = 50 * time.Millisecond
	// abandonAfter is how long a run waits for the call with the answers.
	abandonAfter = time.Hour
)

// A run outlives the request that started it if that returns with questions. It
// does not park instead, since a run that asks in the middle of an effect could
// not be resumed unaided.
type run struct {
	cancel context.CancelFunc
	tally  activity.Tally
	// notified counts the progress notifications of all its requests, which may share a token.
	notified float64

	asking  chan question
	open    map[string]question // by their keys in the last result
	abandon *time.Timer

	done   chan struct{}
	result *mcp.CallToolResult
}

type question struct {
	astralis.Question
	answer chan astralis.Decision
}

// start begins a run, which lasts no longer than the server's life.
func (t *tool) start(life context.Context, req *mcp.CallToolRequest, input json.RawMessage) *run {
	ctx, cancel := context.WithCancel(life)
	r := &run{cancel: cancel, asking: make(chan question), open: map[string]question{}, done: make(chan struct{})}
	opts := t.options
	if req.Params.GetProgressToken() != nil {
		opts.Observe(func(e journal.Event) { r.tally.Add(&e) })
	}
	switch {
	case canAsk(req) && req.ProtocolVersion() >= firstWithInputRequests:
		opts.Approver = r.askInResult
	case canAsk(req):
		opts.Approver = elicit(req.Session)
	case !opts.Park:
		opts.Approver = denyForWantOfElicitation
	}
	t.server.running.Go(func() {
		defer close(r.done)
		defer cancel()
		r.result = t.conclude(t.server.Session.StartWorkflow(ctx, t.program, input, opts))
	})
	return r
}

// askInResult is an approver that hands its question to [run.await].
func (r *run) askInResult(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
	asked := question{q, make(chan astralis.Decision, 1)}
	select {
	case r.asking <- asked:
	case <-ctx.Done():
	}
	select {
	case decision := <-asked.answer:
		return decision, nil
	case <-ctx.Done():
		return astralis.Decision{}, ctx.Err()
	}
}

// await returns the run's open questions, or nil once it has ended, and reports its
// progress meanwhile. Canceling ctx interrupts the run.
func (r *run) await(ctx context.Context, req *mcp.CallToolRequest) mcp.InputRequestMap {
	defer context.AfterFunc(ctx, r.cancel)()
	tick, reportProgress := r.startProgress(ctx, req)
	var gathered <-chan time.Time
	for {
		if gathered == nil && len(r.open) > 0 {
			gathered = time.After(gatherFor)
		}
		select {
		case <-r.done:
			return nil
		case <-tick:
			reportProgress()
		case q := <-r.asking:
			r.open[rand.Text()] = q
		case <-gathered:
			forms := mcp.InputRequestMap{}
			for key, q := range r.open {
				forms[key] = form(q.Question)
			}
			r.abandon = time.AfterFunc(abandonAfter, r.cancel)
			return forms
		}
	}
}

// answer hands over the answers that a call came with. A question that has none is asked again.
func (r *run) answer(responses mcp.InputResponseMap) {
	r.abandon.Stop()
	for key, q := range r.open {
		if answer, ok := responses[key].(*mcp.ElicitResult); ok && answer != nil {
			q.answer <- decision(q.Question, answer)
			delete(r.open, key)
		}
	}
}

// answerSchema needs an explicit yes, since some clients accept a form unseen if it has no fields.
const answerSchema = `{"type":"object","required":["approve"],"properties":{` +
	`"approve":{"type":"boolean","title":"Approve"},` +
	`"note":{"type":"string","title":"Note","description":"Kept in the journal, and given to the workflow"}}}`

func canAsk(req *mcp.CallToolRequest) bool {
	can := req.ClientCapabilities()
	return can != nil && can.Elicitation != nil && (can.Elicitation.Form != nil || can.Elicitation.URL == nil)
}

func form(q astralis.Question) *mcp.ElicitParams {
	requested := json.RawMessage(answerSchema)
	if q.Schema != nil {
		requested = ask.FormFor(q.Schema).Schema()
	}
	return &mcp.ElicitParams{Mode: "form", Message: ask.Show(q), RequestedSchema: requested}
}

func decision(q astralis.Question, answer *mcp.ElicitResult) astralis.Decision {
	if q.Schema != nil && answer.Action == "accept" {
		filled := map[string]json.RawMessage{}
		for name, value := range answer.Content {
			filled[name], _ = json.Marshal(value) // it came from JSON
		}
		return astralis.Decision{Value: astralis.JSON(ask.FormFor(q.Schema).Value(filled)), Approver: "mcp"}
	}
	note, _ := answer.Content["note"].(string)
	return astralis.Decision{Approved: answer.Action == "accept" && answer.Content["approve"] == true, Note: note, Approver: "mcp"}
}

func elicit(client *mcp.ServerSession) astralis.Approver {
	return func(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
		answer, err := client.Elicit(ctx, form(q))
		if err != nil {
			return astralis.Decision{}, err
		}
		return decision(q, answer), nil
	}
}

func denyForWantOfElicitation(context.Context, astralis.Question) (astralis.Decision, error) {
	return astralis.Decision{Approver: "deny-all", Note: "this needs an answer, and the MCP client does not support elicitation. " +
		"If the server is started with --park, the run waits for one"}, nil
}
