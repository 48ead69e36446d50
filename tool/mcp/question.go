package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Question is a server's request for something from the user, which the protocol calls elicitation.
// With neither a URL nor fields, it asks only for a yes or a no.
type Question struct {
	Server  string
	Message string
	// URL, if set, is an http or https page for the user to visit. Show all of it, and open it only if they accept.
	URL string
	// Fields are a form to fill in. The required ones come first.
	Fields []Field
}

// An Answer is the user's reply to a [Question].
type Answer struct {
	Action Action
	// Values holds an accepted form's values, by the fields' names. A field that is left out gets its default.
	Values map[string]json.RawMessage
}

// An Action is what the user did with a question. The zero value counts as Cancel.
type Action string

// The actions.
const (
	Accept  Action = "accept"
	Decline Action = "decline"
	Cancel  Action = "cancel" // the user made no choice
)

const missedQuestionNote = "[The server asked the user a question while several calls were running, so it was declined. To have it asked, make the call alone.]"

// A question is on its way from the SDK's goroutine to that of a request.
type question struct {
	ctx    context.Context // ends if the server withdraws it
	params *sdk.ElicitParams
	reply  chan<- *sdk.ElicitResult
}

// elicit hands a server's question to the request that it belongs to, and declines it if there is none.
func (s *session) elicit(ctx context.Context, req *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	f := s.asker(ctx)
	if f == nil {
		return &sdk.ElicitResult{Action: string(Decline)}, nil
	}
	reply := make(chan *sdk.ElicitResult, 1)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	questions := f.questions
	for {
		select {
		case questions <- question{ctx, req.Params, reply}:
			questions = nil
		case result := <-reply:
			return result, nil
		case <-f.over:
			return &sdk.ElicitResult{Action: string(Cancel)}, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// asker returns the request that a question belongs to, or nil. Before the protocol's version
// 2026-07-28 a question does not say, so it is known only if one request is in flight.
func (s *session) asker(ctx context.Context) *flight {
	if f, ok := ctx.Value(flightKey{}).(*flight); ok {
		return f
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.flights) == 1 {
		return s.flights[0]
	}
	for _, f := range s.flights {
		f.missed.Store(true)
	}
	return nil
}

// answer puts a question to the user, and sends the reply. An error ends the request.
func (k *keeper) answer(ctx context.Context, q question) error {
	asking, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(q.ctx, cancel)()
	result, err := k.ask(asking, q.params)
	if err != nil && q.ctx.Err() == nil {
		return err
	}
	if err == nil {
		q.reply <- result
	}
	return nil
}

// abandon cancels a question for which the server is holding a request open, and gives it a moment
// to end that request. If the session were closed first, the server might wait for ever.
func (q question) abandon(done <-chan error) {
	if q.ctx.Value(flightKey{}) != nil { // the question was the server's reply, and an answer would send the request again
		return
	}
	q.reply <- &sdk.ElicitResult{Action: string(Cancel)}
	select {
	case <-done:
	case <-time.After(goodbyePatience):
	}
}

func (k *keeper) ask(ctx context.Context, params *sdk.ElicitParams) (*sdk.ElicitResult, error) {
	if params.URL != "" && !isWebPage(params.URL) {
		return nil, errors.New("it asked the user to open an address that is not a web page")
	}
	fields, err := formFields(params.RequestedSchema)
	if err != nil {
		return nil, fmt.Errorf("it asked a question that can't be read: %w", err)
	}
	answer, err := k.opts.Elicit(ctx, Question{Server: k.name, Message: params.Message, URL: params.URL, Fields: fields})
	if err != nil {
		return nil, err
	}
	if answer.Action != Accept && answer.Action != Decline {
		answer.Action = Cancel
	}
	result := &sdk.ElicitResult{Action: string(answer.Action)}
	if answer.Action == Accept && params.URL == "" {
		result.Content, err = formContent(fields, answer.Values)
	}
	return result, err
}

// requestVisits handles a server's refusal to act until the user has been to some pages.
// It returns what the model should be told.
func (k *keeper) requestVisits(ctx context.Context, visits []*sdk.ElicitParams) error {
	var pages []string
	for _, visit := range visits {
		pages = append(pages, fmt.Sprintf("%s (%s)", visit.URL, visit.Message))
		if k.opts.Elicit == nil {
			continue
		}
		result, err := k.ask(ctx, visit)
		if err != nil {
			return err
		}
		if Action(result.Action) != Accept {
			return fmt.Errorf("it does nothing until the user has been to %s, and the user did not agree to go", visit.URL)
		}
	}
	return fmt.Errorf("it does nothing until the user has been to %s; try again once they have", strings.Join(pages, " and "))
}

func isWebPage(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}
