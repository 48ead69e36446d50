package submit_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/cmd/astralis-temporal/submit"
)

type Order struct {
	Cents int `json:"cents"`
}

// A real program imports this from a package that it shares with the workers' main.
var refund = astralis.Define("refund", func(ctx context.Context, order Order) (int, error) {
	percent, err := astralis.Await[int](ctx, "share", astralis.Wait{Question: "What percentage is refunded?", Timeout: 72 * time.Hour})
	return order.Cents * percent / 100, err
})

// This needs a server and a worker:
//
//	temporal server start-dev
//	astralis worker refund.go --temporal localhost:7233
func Example() {
	ctx := context.Background()
	refunds, err := submit.Dial(ctx, refund, submit.Options{Address: "localhost:7233"})
	if err != nil {
		log.Fatal(err)
	}
	defer refunds.Close()

	id, err := refunds.Start(ctx, "order-1041", Order{Cents: 2400})
	if err != nil {
		log.Fatal(err)
	}
	if err := refunds.Answer(ctx, id, "share", 50); err != nil {
		log.Fatal(err)
	}
	result, err := refunds.Wait(ctx, id)
	if err != nil {
		log.Fatal(err) // if the run is parked, result.Waiting has its questions
	}
	fmt.Println(result.Output, "cents")
}
