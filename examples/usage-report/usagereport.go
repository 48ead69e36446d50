// Package usagereport adds up what a run spent on each model.
package usagereport

import "github.com/astralis-go/astralis/journal"

// TokensByModel reads the journal at path. It leaves out calls whose usage was not reported.
func TokensByModel(path string) (map[string]int, error) {
	run, err := journal.Load(path)
	if err != nil {
		return nil, err
	}
	tokens := map[string]int{}
	for _, event := range run.Events {
		if event.Type != journal.TypeInferenceResponse {
			continue
		}
		response, err := journal.Decode[journal.InferenceResponse](event)
		if err != nil {
			return nil, err
		}
		if response.Usage != nil {
			tokens[response.Model] += response.Usage.Total
		}
	}
	return tokens, nil
}
