// Does the chores that it is given.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/astralis-go/astralis"
)

type Chores struct {
	Prompt string `json:"prompt,omitempty"`
	// Approvals are asked for a group at a time.
	Approvals [][]string `json:"approvals,omitempty"`
	// Midway is asked in the middle of an effect.
	Midway string `json:"midway,omitempty"`
	Fail   string `json:"fail,omitempty"`
	// Shop asks for a list.
	Shop bool `json:"shop,omitempty"`
}

type List struct {
	Dollars int      `json:"dollars"`
	Items   []string `json:"items"`
}

func (l List) Validate() error {
	if l.Dollars < len(l.Items) {
		return errors.New("that is not enough money")
	}
	return nil
}

type Done struct {
	Reply string   `json:"reply"`
	Notes []string `json:"notes"`
}

func chores(ctx context.Context, c Chores) (done Done, err error) {
	fmt.Println("a line that is not a message")
	if c.Prompt != "" {
		if done.Reply, err = astralis.Infer[string](ctx, "think", astralis.Ask{Prompt: c.Prompt}); err != nil {
			return done, err
		}
	}
	for _, group := range c.Approvals {
		notes, err := astralis.Fanout(ctx, "group", group, 4, func(ctx context.Context, what string, _ int) (string, error) {
			decision, err := astralis.Approve(ctx, "check", "May I "+what+"?", "the details")
			return decision.Note, err
		})
		if done.Notes = append(done.Notes, notes...); err != nil {
			return done, err
		}
	}
	if c.Midway != "" {
		if done.Reply, err = astralis.Do(ctx, "act", func(ctx context.Context) (string, error) {
			decision, err := astralis.Approve(ctx, "check", "May I "+c.Midway+"?", "the details")
			return decision.Note, err
		}); err != nil {
			return done, err
		}
	}
	if c.Shop {
		list, err := astralis.Await[List](ctx, "list", astralis.Wait{Question: "What do we need?"})
		if done.Reply = fmt.Sprint(list); err != nil {
			return done, err
		}
	}
	switch c.Fail {
	case "error":
		return done, errors.New("the sink is blocked")
	case "item":
		_, err = astralis.FanoutAll(ctx, "each", []string{"sink"}, 1, func(_ context.Context, what string, _ int) (string, error) {
			return "", fmt.Errorf("the %s is blocked", what)
		})
		return done, err
	case "exit":
		os.Exit(9)
	}
	return done, nil
}

func main() { astralis.Main(astralis.Define("chores", chores)) }
