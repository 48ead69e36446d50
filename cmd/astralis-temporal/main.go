// Astralis-temporal is the astralis command with Temporal and S3 linked in.
// Astralis hands it the commands that need those, and stays small itself.
package main

import (
	"os"

	"github.com/astralis-go/astralis/cmd/astralis-temporal/internal/temporal"
	"github.com/astralis-go/astralis/internal/front/cli"
)

func main() { os.Exit(cli.MainWith(os.Args[1:], temporal.Driver())) }
