// Package refunds is a workflow that the workers and a program that submits both import.
package refunds

import (
	"context"
	"errors"
	"time"

	"github.com/astralis-go/astralis"
)

type Claim struct {
	Cents int `json:"cents" jsonschema:"minimum=1"`
	// These are in milliseconds. A claim sleeps after its question.
	Timeout int `json:"timeout,omitempty"`
	Sleep   int `json:"sleep,omitempty"`
}

type Share struct {
	Percent int `json:"percent" jsonschema:"maximum=100"`
}

// one gives the cents that are refunded, or -1 if nobody has said in time.
var one = astralis.Define("one", func(ctx context.Context, c Claim) (int, error) {
	share, err := astralis.Await[Share](ctx, "share", astralis.Wait{Question: "How much?", Timeout: time.Duration(c.Timeout) * time.Millisecond})
	if errors.Is(err, context.DeadlineExceeded) {
		return -1, nil
	}
	if err != nil {
		return 0, err
	}
	return c.Cents * share.Percent / 100, astralis.Sleep(ctx, "cool off", time.Duration(c.Sleep)*time.Millisecond)
})

var All = astralis.Define("refunds", func(ctx context.Context, claims []Claim) ([]int, error) {
	return astralis.FanoutWorkflow(ctx, "claims", claims, 4, one)
})
