//go:build unix

package chaos_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/postgres"
	"github.com/astralis-go/astralis/service"
)

// These variables make the test's program a replica.
const (
	databaseVariable = "CHAOS_DATABASE"
	ledgerVariable   = "CHAOS_LEDGER"
)

func TestMain(m *testing.M) {
	url := os.Getenv(databaseVariable)
	if url == "" {
		m.Run()
		return
	}
	if err := serve(url, ledger(os.Getenv(ledgerVariable))); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// serve is a replica's life, which lasts no longer than the trial's.
func serve(url string, world ledger) error {
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // it ends when the trial does
		os.Exit(1)
	}()
	store, err := postgres.Open(context.Background(), url)
	for err != nil { // it may have been started as the database crashed
		fmt.Fprintln(os.Stderr, err)
		time.Sleep(100 * time.Millisecond)
		store, err = postgres.Open(context.Background(), url)
	}
	opts := service.Options{Run: astralis.Options{Provider: &pricer{world: world}}}
	return service.New(store, fulfil(world), opts).Serve(context.Background())
}

type Order struct {
	N int `json:"n"`
}

type Review struct {
	Code string `json:"code"`
}

// The effects, which are also the names of their steps.
const (
	charge  = "charge"
	reserve = "reserve"
	ship    = "ship"
)

// fulfil returns the workflow. Each effect's result is the line that it adds to the ledger.
func fulfil(world ledger) *astralis.Workflow[Order, string] {
	return astralis.Define("fulfil", func(ctx context.Context, o Order) (string, error) {
		act := func(effect, line string) (string, error) {
			linger()
			defer linger()
			return line, world.add(o.N, effect, line)
		}
		price, err := astralis.Infer[int](ctx, "price", astralis.Ask{Prompt: strconv.Itoa(o.N)})
		if err != nil {
			return "", err
		}
		charged, err := astralis.Do(ctx, charge, func(context.Context) (string, error) { return act(charge, strconv.Itoa(price)) })
		if err != nil {
			return "", err
		}
		_, err = astralis.DoIdempotent(ctx, reserve, func(ctx context.Context) (string, error) {
			return act(reserve, astralis.CurrentStep(ctx).IdempotencyKey)
		})
		if err != nil {
			return "", err
		}
		review, err := astralis.Await[Review](ctx, "review", astralis.Wait{Question: "Ship it?", Timeout: time.Hour})
		if err != nil {
			return "", err
		}
		if err := astralis.Sleep(ctx, "cool off", coolOff); err != nil {
			return "", err
		}
		shipped, err := astralis.Do(ctx, ship, func(context.Context) (string, error) { return act(ship, review.Code) })
		return charged + " " + shipped, err
	})
}

// coolOff is long enough for a run to park.
const coolOff = 1200 * time.Millisecond

// linger gives a kill time to land inside a step.
func linger() { time.Sleep(rand.N(40 * time.Millisecond)) }

func priceOf(order int) int { return 100 + 7*order }

// A pricer is the model.
type pricer struct {
	astralistest.Model
	world ledger
}

// pausedOrder is the one in whose first model call the replica is paused. The ledger
// has its process id under "call", and a line under "go" ends the call.
const pausedOrder = 0

func (p *pricer) Generate(ctx context.Context, req *model.Request, _ func(model.Delta)) (*model.Reply, error) {
	order, err := strconv.Atoi(req.Messages[0].Content[0].Text)
	if err != nil {
		return nil, err
	}
	isFirst := len(p.world.lines(order, "call")) == 0
	if err := p.world.add(order, "call", strconv.Itoa(os.Getpid())); err != nil {
		return nil, err
	}
	if order == pausedOrder && isFirst {
		// On waking, it goes straight on to the charge that another has made by then.
		if err := syscall.Kill(os.Getpid(), syscall.SIGSTOP); err != nil {
			return nil, err
		}
		for len(p.world.lines(order, "go")) == 0 {
			time.Sleep(time.Millisecond)
		}
	} else {
		linger()
	}
	return astralistest.Answer(priceOf(order))(ctx, req)
}
