package model

import "cmp"

// A Budget caps what a run spends on models, over all its resumes. A zero field sets no cap.
type Budget struct {
	Tokens     int     `json:"tokens,omitempty" jsonschema:"minimum=1" jsonschema_description:"Input and output tokens."`
	USD        float64 `json:"usd,omitempty" jsonschema:"exclusiveMinimum=0" jsonschema_description:"Dollars."`
	ModelCalls int     `json:"modelCalls,omitempty" jsonschema:"minimum=1" jsonschema_description:"Calls to models."`
}

// Or returns b, with the caps that it does not set taken from other.
func (b Budget) Or(other Budget) Budget {
	return Budget{
		Tokens:     cmp.Or(b.Tokens, other.Tokens),
		USD:        cmp.Or(b.USD, other.USD),
		ModelCalls: cmp.Or(b.ModelCalls, other.ModelCalls),
	}
}
