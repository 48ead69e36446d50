// Astralis is the command that runs workflows and the coding agent, and reads
// their journals. Run "astralis help" for its commands.
package main

import (
	"os"

	"github.com/astralis-go/astralis/internal/front/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
