package eval

import (
	"math"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/journal"
)

// A sharedBudget is one budget for runs that go on at once. Each is lent a part of
// what is left, which the engine holds it to, and gives back what it did not spend.
type sharedBudget struct {
	caps astralis.Budget
	// used is all that is spent or on loan.
	used astralis.Budget
}

// lend returns an equal share for one of so many borrowers, if there is any to have.
// Where there is no cap, the loan has none either.
func (b *sharedBudget) lend(borrowers int) (loan astralis.Budget, ok bool) {
	loan.Tokens = max(0, b.caps.Tokens-b.used.Tokens) / borrowers
	loan.USD = max(0, b.caps.USD-b.used.USD) / float64(borrowers)
	loan.ModelCalls = max(0, b.caps.ModelCalls-b.used.ModelCalls) / borrowers
	if b.caps.Tokens > 0 && loan.Tokens <= 0 || b.caps.USD > 0 && loan.USD <= 0 || b.caps.ModelCalls > 0 && loan.ModelCalls <= 0 {
		return astralis.Budget{}, false
	}
	b.add(loan, 1)
	return loan, true
}

// repay takes back a loan, from a run whose spend went from before to after.
func (b *sharedBudget) repay(loan astralis.Budget, before, after journal.Spend) {
	b.add(loan, -1)
	b.add(amountOf(before), -1)
	b.add(amountOf(after), 1)
}

func (b *sharedBudget) add(amount astralis.Budget, sign int) {
	b.used.Tokens += sign * amount.Tokens
	b.used.USD += float64(sign) * amount.USD
	b.used.ModelCalls += sign * amount.ModelCalls
}

func amountOf(s journal.Spend) astralis.Budget {
	return astralis.Budget{Tokens: s.Usage.Total, USD: s.USD(), ModelCalls: s.Calls}
}

// raisedBudget returns the caps of a run that may spend the allowance on top of what it has spent.
func raisedBudget(was astralis.Budget, spent journal.Spend, allowance astralis.Budget) astralis.Budget {
	return astralis.Budget{
		Tokens:     raised(was.Tokens, spent.Usage.Total, allowance.Tokens),
		USD:        raised(was.USD, spent.USD(), allowance.USD),
		ModelCalls: raised(was.ModelCalls, spent.Calls, allowance.ModelCalls),
	}
}

// raised returns one cap for a run: what it has spent and the allowance, or else no limit.
func raised[N int | float64](was, spent, allowance N) N {
	switch {
	case allowance > 0:
		return spent + allowance
	case was > 0:
		return math.MaxInt32 // since a resumed run keeps a cap that it is not given
	}
	return 0
}
