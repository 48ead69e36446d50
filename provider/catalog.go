package provider

import "github.com/astralis-go/astralis/model"

// An entry is the type of newerModels, which the catalog has replaced.
type entry struct {
	id                string
	window, maxTokens int
	price             *model.Price
	images, reasons   bool
	efforts           []model.Reasoning
}
