package main

import (
	"context"
	"fmt"
	"time"

	"github.com/astralis-go/astralis"
)

// A Ticket is what a customer writes.
type Ticket struct {
	Order   string `json:"order" jsonschema:"minLength=1,maxLength=40"`
	Message string `json:"message" jsonschema:"minLength=1,maxLength=4000"`
}

// A Triage is what the model makes of a ticket.
type Triage struct {
	WantsRefund bool `json:"wantsRefund"`
}

// A Refund is a manager's answer. Zero cents refuses it.
type Refund struct {
	Cents int `json:"cents" jsonschema:"minimum=0,maximum=50000"`
}

// A Shop is what the assistant acts on.
type Shop struct {
	// RemindAfter is how long a manager has before being reminded.
	RemindAfter time.Duration
	// Remind may be called again after a crash.
	Remind func(ctx context.Context, ticketID string) error
	// Refund pays once for each key, however often it is called.
	Refund func(ctx context.Context, key, order string, cents int) error
}

func (shop Shop) workflow() *astralis.Workflow[Ticket, Refund] {
	return astralis.Define("support", func(ctx context.Context, t Ticket) (Refund, error) {
		const role = "You answer a shop's customers. Only a manager can grant a refund, so promise none."
		if _, err := astralis.Infer[string](ctx, "reply", astralis.Ask{System: role, Prompt: t.Message}); err != nil {
			return Refund{}, err
		}
		triage, err := astralis.Infer[Triage](ctx, "triage", astralis.Ask{Prompt: "Does this customer want a refund?\n\n" + t.Message})
		if err != nil || !triage.WantsRefund {
			return Refund{}, err
		}
		refund, err := shop.askManager(ctx, t)
		if err != nil || refund.Cents == 0 {
			return refund, err
		}
		return astralis.DoIdempotent(ctx, "pay", func(ctx context.Context) (Refund, error) {
			return refund, shop.Refund(ctx, astralis.CurrentStep(ctx).IdempotencyKey, t.Order, refund.Cents)
		})
	})
}

// askManager waits up to a week for the answer, with a reminder that the answer calls off.
func (shop Shop) askManager(ctx context.Context, t Ticket) (Refund, error) {
	pending, callOff := context.WithCancel(ctx)
	defer callOff()
	reminder := astralis.Go(pending, "reminder", func(ctx context.Context) (bool, error) {
		if err := astralis.Sleep(ctx, "patience", shop.RemindAfter); err != nil {
			return false, err
		}
		return astralis.DoIdempotent(ctx, "remind", func(ctx context.Context) (bool, error) {
			return true, shop.Remind(ctx, astralis.CurrentStep(ctx).RunID)
		})
	})
	question := fmt.Sprintf("How much of order %q is refunded?", t.Order)
	refund, err := astralis.Await[Refund](ctx, "refund", astralis.Wait{Question: question, Timeout: 7 * 24 * time.Hour})
	callOff()
	_, _ = reminder.Wait() // sent, called off or failed, it does not change the refund
	return refund, err
}
