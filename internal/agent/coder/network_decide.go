package coder

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/sandbox/proxy"
)

// The reasons for a refusal, as a model is told them.
var (
	errNobodyToAsk = errors.New("it needs a yes, and there is nobody to ask. Do the rest of the task, and say at the end that it needs --allow-host")
	errNotAsked    = errors.New("the command gave up before the user could be asked, which is done only while you wait for a command")
	errNoAnswer    = errors.New("the question about it was not answered")
)

// decide holds a connection until there is an answer about its host. Ctx ends if its client leaves.
func (n *network) decide(ctx context.Context, request proxy.Request) error {
	clients := n.running()
	if len(clients) == 0 {
		return errNotAsked
	}
	if n.isUnattended() && !slices.ContainsFunc(clients, inForeground) {
		go n.await(n.life, request, clients) //nolint:errcheck // it only puts the refusal on record
		return errNobodyToAsk
	}
	return n.await(ctx, request, clients)
}

// await returns the answer about a request, and has a call ask for it unless another connection's does first.
func (n *network) await(ctx context.Context, request proxy.Request, clients []*client) error {
	ask := func(callCtx context.Context) error { return n.askAbout(callCtx, ctx, request, clients) }
	for {
		answered := n.nextAnswer()
		if known, refusal := n.verdict(request.Host); known {
			return refusal
		}
		if ctx.Err() != nil {
			return errNotAsked
		}
		wait, cancel := context.WithCancel(ctx)
		stop := context.AfterFunc(answered, cancel)
		failed := clients[0].InCall(wait, ask) != nil && wait.Err() == nil
		stop()
		cancel()
		if failed {
			return errNoAnswer
		}
	}
}

// askAbout puts the question about a request, unless it is answered already or its connection has ended.
func (n *network) askAbout(ctx, connection context.Context, request proxy.Request, clients []*client) error {
	if known, _ := n.verdict(request.Host); known || connection.Err() != nil {
		return nil
	}
	q := n.question(ctx, request, "commands")
	q.Details = commandsOf(clients)
	decision, err := approve(ctx, q)
	if err != nil {
		return err
	}
	n.learn(q, decision)
	// If the command has ended meanwhile, its result is made before the proxy can report.
	if refusal := refusalOf(decision); refusal != nil {
		tell(clients, noteOfFailure(&proxy.RefusedError{Request: request, Reason: refusal}))
	} else if connection.Err() != nil {
		tell(clients, fmt.Sprintf("Network: %s is allowed, but a connection gave up while the user was asked. If the command failed, run it again.", request.Host))
	}
	return nil
}

// approve asks a question as a step, to which a no is an answer like any other.
func approve(ctx context.Context, q journal.Question) (astralis.Decision, error) {
	decision, err := astralis.Approve(ctx, q.Name, q.Question, q.Details)
	if no, ok := errors.AsType[*astralis.ApprovalRejectedError](err); ok {
		return astralis.Decision{Note: no.Note, Approver: no.Approver}, nil
	}
	return decision, err
}

// refusalOf returns nil for a yes.
func refusalOf(d astralis.Decision) error {
	switch {
	case d.Approved:
		return nil
	case d.Approver == Nobody:
		return errNobodyToAsk
	case d.Note != "":
		return fmt.Errorf("the user said no, with the note %q. Do not try another way to it", d.Note)
	}
	return errors.New("the user said no. Do not try another way to it")
}
