package service_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/service"
)

var refund = astralis.Define("refund", func(ctx context.Context, order string) (int, error) {
	return astralis.Await[int](ctx, "cents", astralis.Wait{Question: "How much of " + order + " is refunded?"})
})

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// serving returns a service in a temporary folder, which works until stop is called.
func serving() (refunds *service.Service[string, int], stop func()) {
	dir, err := os.MkdirTemp("", "runs")
	check(err)
	refunds = service.New(service.Folder(dir), refund, service.Options{})
	ctx, cancel := context.WithCancel(context.Background())
	var served sync.WaitGroup
	served.Go(func() { check(refunds.Serve(ctx)) })
	return refunds, func() {
		cancel()
		served.Wait()
		check(os.RemoveAll(dir))
	}
}

func Example() {
	dir, err := os.MkdirTemp("", "runs")
	check(err)
	defer os.RemoveAll(dir)
	refunds := service.New(service.Folder(dir), refund, service.Options{})

	ctx, stop := context.WithCancel(context.Background())
	var served sync.WaitGroup
	served.Go(func() { check(refunds.Serve(ctx)) })
	defer served.Wait()
	defer stop()

	id, err := refunds.Start(ctx, "ticket-42", "order 7")
	check(err)
	run, err := refunds.Wait(ctx, id)
	check(err)
	fmt.Println(run.Status, run.Questions[0].Question)

	// Days later, and on any replica:
	check(refunds.Answer(ctx, id, "cents", 1250))
	run, err = refunds.Wait(ctx, id)
	check(err)
	fmt.Println(run.Status, run.Output)
	// Output:
	// parked How much of order 7 is refunded?
	// done 1250
}

func ExampleService_Start() {
	refunds, stop := serving()
	defer stop()
	for _, order := range []string{"order 7", "order 7", "order 8"} {
		_, err := refunds.Start(context.Background(), "ticket-42", order)
		_, conflict := errors.AsType[*service.IDConflictError](err)
		fmt.Println(order, "conflicts:", conflict)
	}
	// Output:
	// order 7 conflicts: false
	// order 7 conflicts: false
	// order 8 conflicts: true
}

func ExampleService_List() {
	refunds, stop := serving()
	defer stop()
	ctx := context.Background()
	for _, id := range []string{"ticket-1", "ticket-2"} {
		_, err := refunds.Start(ctx, id, "order 7")
		check(err)
		_, err = refunds.Wait(ctx, id)
		check(err)
	}
	parked, err := refunds.List(ctx, service.Filter{Status: []journal.Status{journal.StatusParked}})
	check(err)
	for _, summary := range parked {
		run, err := refunds.Get(ctx, summary.ID)
		check(err)
		fmt.Println(run.ID, run.Input, run.Questions[0].Name)
	}
	// Output:
	// ticket-2 order 7 cents
	// ticket-1 order 7 cents
}

func ExampleService_Follow() {
	refunds, stop := serving()
	defer stop()
	ctx := context.Background()
	id, err := refunds.Start(ctx, "", "order 7")
	check(err)
	for update, err := range refunds.Follow(ctx, id, 0) {
		check(err)
		if update.Event == nil || update.Event.StepID != "" {
			continue
		}
		fmt.Println(update.Event.Type)
		if update.Event.Type == journal.TypeRunParked {
			check(refunds.Answer(ctx, id, "cents", 1250))
		}
	}
	// Output:
	// run_start
	// run_queued
	// run_resumed
	// run_parked
	// run_resumed
	// run_end
}

func ExampleService_Cancel() {
	refunds, stop := serving()
	defer stop()
	ctx := context.Background()
	id, err := refunds.Start(ctx, "", "order 7")
	check(err)
	check(refunds.Cancel(ctx, id))
	run, err := refunds.Wait(ctx, id)
	check(err)
	fmt.Println(run.Status)

	check(refunds.Resume(ctx, id, astralis.Choices{}))
	run, err = refunds.Wait(ctx, id)
	check(err)
	fmt.Println(run.Status)
	// Output:
	// interrupted
	// parked
}
