// Workflow is the benchmark as "astralis run" runs it. run.sh does so.
package main

import (
	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/dev/bench/verdicts"
)

func main() { astralis.Main(verdicts.Workflow) }
