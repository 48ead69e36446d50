package main

import (
	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/cmd/astralis-temporal/internal/temporal/testdata/refunds"
)

func main() { astralis.Main(refunds.All) }
