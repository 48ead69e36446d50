package postgres_test

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/postgres"
	"github.com/astralis-go/astralis/service"
)

var refund = astralis.Define("refund", func(ctx context.Context, order string) (bool, error) {
	return astralis.Await[bool](ctx, "approval", astralis.Wait{Question: "Refund " + order + "?"})
})

// Each replica opens the same database, and serves until it is told to stop.
func ExampleOpen() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	store, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Print(err)
		return
	}
	defer store.Close()
	refunds := service.New(store, refund, service.Options{})

	if err := refunds.Serve(ctx); err != nil {
		log.Print(err)
	}
}
