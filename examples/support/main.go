// Support is a web service with a support assistant. It streams the reply to the customer's
// browser, has a manager decide a refund over HTTP, and reminds a manager who is slow.
//
// It needs MANAGER_TOKEN, and a model's key or a local server. With DATABASE_URL it keeps its
// runs in Postgres, and any number of replicas can run. Without, it keeps them in a folder.
package main

import (
	"cmp"
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/postgres"
	"github.com/astralis-go/astralis/provider"
	"github.com/astralis-go/astralis/service"
)

var shop = Shop{
	RemindAfter: 24 * time.Hour,
	Remind: func(_ context.Context, ticketID string) error {
		log.Printf("reminder: ticket %s waits for a manager", ticketID)
		return nil
	},
	Refund: func(_ context.Context, key, order string, cents int) error {
		log.Printf("refund %s: %d cents for order %q", key, cents, order)
		return nil
	},
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	token := os.Getenv("MANAGER_TOKEN")
	if token == "" {
		return errors.New("set MANAGER_TOKEN to the secret that managers send")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	project, err := config.Load(config.Options{})
	if err != nil {
		return err
	}
	models := provider.New(project.Trusted, provider.Options{})

	store := service.Folder(astralis.DefaultRunsDir)
	if url := os.Getenv("DATABASE_URL"); url != "" {
		db, err := postgres.Open(ctx, url)
		if err != nil {
			return err
		}
		defer db.Close()
		store = db
	}
	tickets := service.New(store, shop.workflow(), service.Options{
		Run: astralis.Options{Provider: models, Retries: 3, Budget: astralis.Budget{Tokens: 50_000}},
	})

	listener, err := net.Listen("tcp", cmp.Or(os.Getenv("ADDRESS"), "localhost:8080"))
	if err != nil {
		return err
	}
	log.Printf("listening on http://%s", listener.Addr())
	web := &http.Server{Handler: server{tickets, token}.routes(), ReadHeaderTimeout: 10 * time.Second}
	defer web.Close()
	go func() {
		log.Print(web.Serve(listener))
		stop()
	}()
	return tickets.Serve(ctx)
}
