package eval

import (
	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/journal"
)

// A purse shares one budget among runs that go on at once. Each is lent a part of
// what is left, which the engine holds it to, and gives back what it did not spend.
type purse struct {
	caps astralis.Budget
	// out is all that is spent or on loan.
	out astralis.Budget
}

// lend returns an equal share for one of so many borrowers, if there is any to have.
func (p *purse) lend(borrowers int) (loan astralis.Budget, ok bool) {
	if p.caps.Tokens > 0 {
		loan.Tokens = (p.caps.Tokens - p.out.Tokens) / borrowers
	}
	if p.caps.USD > 0 {
		loan.USD = (p.caps.USD - p.out.USD) / float64(borrowers)
	}
	if p.caps.ModelCalls > 0 {
		loan.ModelCalls = (p.caps.ModelCalls - p.out.ModelCalls) / borrowers
	}
	if p.caps.Tokens > 0 && loan.Tokens <= 0 || p.caps.USD > 0 && loan.USD <= 0 || p.caps.ModelCalls > 0 && loan.ModelCalls <= 0 {
		return astralis.Budget{}, false
	}
	p.add(loan, 1)
	return loan, true
}

// settle takes back a loan, from a run whose spend went from before to after.
func (p *purse) settle(loan astralis.Budget, before, after journal.Spend) {
	p.add(loan, -1)
	p.add(amountOf(before), -1)
	p.add(amountOf(after), 1)
}

func (p *purse) add(b astralis.Budget, sign int) {
	p.out.Tokens += sign * b.Tokens
	p.out.USD += float64(sign) * b.USD
	p.out.ModelCalls += sign * b.ModelCalls
}

func amountOf(s journal.Spend) astralis.Budget {
	return astralis.Budget{Tokens: s.Usage.Total, USD: s.USD(), ModelCalls: s.Calls}
}
