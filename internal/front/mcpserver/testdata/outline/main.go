package main

import (
	"context"

	"github.com/astralis-go/astralis"
)

type Heading struct {
	Number int64     `json:"number"`
	Under  []Heading `json:"under,omitempty"`
}

func flatten(headings []Heading) (numbers []int64) {
	for _, h := range headings {
		numbers = append(append(numbers, h.Number), flatten(h.Under)...)
	}
	return numbers
}

func main() {
	astralis.Main(astralis.Define("flat outline", func(_ context.Context, headings []Heading) ([]int64, error) {
		return flatten(headings), nil
	}))
}
