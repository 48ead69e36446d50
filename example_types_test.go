package astralis_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math/big"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
)

type Bill struct {
	Due   astralis.Date `json:"due"`
	Lines []json.Number `json:"lines"`
	Total json.Number   `json:"total"`
}

func (b Bill) Validate() error {
	sum := new(big.Rat)
	for _, line := range b.Lines {
		sum.Add(sum, exactly(line))
	}
	if sum.Cmp(exactly(b.Total)) != 0 {
		return fmt.Errorf("the lines add up to %s, but the total is %s", sum.FloatString(2), b.Total)
	}
	return nil
}

func exactly(n json.Number) *big.Rat {
	value, _ := new(big.Rat).SetString(n.String()) // the schema lets only numbers through
	return value
}

// A result's Validate method checks what a schema can't. With Repairs, its error goes back to the model.
func ExampleAsk_repairs() {
	script := astralistest.Script{"read": {
		astralistest.Answer(json.RawMessage(`{"due":"2027-03-01","lines":[0.10,0.20],"total":0.40}`)),
		astralistest.Answer(json.RawMessage(`{"due":"2027-03-01","lines":[0.10,0.20],"total":0.30}`)),
	}}
	demonstrate(script, func(ctx context.Context) (Bill, error) {
		return astralis.Infer[Bill](ctx, "read", astralis.Ask{Prompt: "Tea 0.10, milk 0.20, due on 1 March 2027.", Repairs: 2})
	})
	// Output: {2027-03-01 [0.10 0.20] 0.30}
}

func ExampleDate() {
	script := astralistest.Script{"when": {astralistest.Answer("2027-03-01")}}
	demonstrate(script, func(ctx context.Context) (string, error) {
		due, err := astralis.Infer[astralis.Date](ctx, "when", astralis.Ask{Prompt: "Pay by the first of March 2027."})
		return fmt.Sprint(due, " is a ", due.Weekday()), err
	})
	// Output: 2027-03-01 is a Monday
}

type Currency string

func (Currency) JSONSchema() json.RawMessage {
	return json.RawMessage(`{"type": "string", "pattern": "^[A-Z]{3}$", "description": "An ISO 4217 code."}`)
}

// A type with the method JSONSchema gives its own schema, wherever it is used.
func ExampleInfer_ownSchema() {
	script := astralistest.Script{"currency": {astralistest.Answer("euros"), astralistest.Answer("EUR")}}
	demonstrate(script, func(ctx context.Context) (Currency, error) {
		return astralis.Infer[Currency](ctx, "currency", astralis.Ask{Prompt: "It costs 5 €.", Repairs: 1})
	})
	// Output: EUR
}

type Action struct {
	astralis.OneOf
	Refund *Order  `json:"refund,omitempty"`
	Reply  *string `json:"reply,omitempty"`
}

func ExampleOneOf() {
	script := astralistest.Script{"decide": {astralistest.Answer(Action{Refund: &Order{ID: "7"}})}}
	demonstrate(script, func(ctx context.Context) (string, error) {
		action, err := astralis.Infer[Action](ctx, "decide", astralis.Ask{Prompt: "Order 7 arrived broken."})
		switch {
		case err != nil:
			return "", err
		case action.Refund != nil:
			return "Refund order " + action.Refund.ID, nil
		}
		return *action.Reply, nil
	})
	// Output: Refund order 7
}

func ExampleNewConversation() {
	examples, err := astralis.NewConversation(
		astralis.Turn[Currency]{Prompt: "Ten quid.", Answer: "GBP"},
		astralis.Turn[Currency]{Prompt: "Five bucks.", Answer: "USD"},
	)
	if err != nil {
		log.Fatal(err)
	}
	script := astralistest.Script{"currency": {astralistest.Answer("CAD")}}
	demonstrate(script, func(ctx context.Context) (Currency, error) {
		loop := astralis.Loop{MaxTurns: 1, Conversation: examples.Clone()}
		return astralis.Agent[Currency](ctx, "currency", astralis.Ask{Prompt: "Two loonies."}, loop)
	})
	// Output: CAD
}

// Each request to a server is a run, whose input and output carry the conversation.
func ExampleConversation_MarshalJSON() {
	type Chat struct {
		Text    string                 `json:"text"`
		History *astralis.Conversation `json:"history"`
	}
	answer := func(ctx context.Context, chat Chat) (Chat, error) {
		loop := astralis.Loop{MaxTurns: 1, Conversation: chat.History}
		text, err := astralis.Agent[string](ctx, "answer", astralis.Ask{Prompt: chat.Text}, loop)
		return Chat{Text: text, History: chat.History}, err
	}
	script := astralistest.Script{"answer": {astralistest.Answer("Hello.")}}
	demonstrate(script, func(ctx context.Context) (string, error) {
		chat, err := answer(ctx, Chat{Text: "Hi.", History: new(astralis.Conversation)})
		if err != nil {
			return "", err
		}
		saved, err := json.Marshal(chat.History)
		if err != nil {
			return "", err
		}
		loaded := new(astralis.Conversation)
		err = json.Unmarshal(saved, loaded)
		return fmt.Sprint(len(loaded.Messages()), " messages"), err
	})
	// Output: 2 messages
}
