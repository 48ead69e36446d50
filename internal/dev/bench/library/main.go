// Library is the benchmark as a program of its own, with the journal on.
//
//	library SCENARIO COUNT CONCURRENCY BASE_URL
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/dev/bench/verdicts"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/openaichat"
)

func main() {
	var job verdicts.Job
	var scenario, baseURL string
	if _, err := fmt.Sscan(strings.Join(os.Args[1:], " "), &scenario, &job.Count, &job.Concurrency, &baseURL); err != nil {
		log.Fatal("the arguments are SCENARIO COUNT CONCURRENCY BASE_URL: ", err)
	}
	provider := openaichat.New(endpoint.Endpoint{BaseURL: baseURL, Model: "m"})
	opts := astralis.Options{Provider: provider, RunsDir: filepath.Join(os.Getenv("HOME"), "runs")}
	if _, err := verdicts.Workflow.Run(context.Background(), job, opts); err != nil {
		log.Fatal(err)
	}
}
