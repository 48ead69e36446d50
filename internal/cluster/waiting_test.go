package cluster_test

import (
	"errors"
	"fmt"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/journal"
)

func (s *site) give(to, value string) error {
	answer := mailbox.Answer{To: to, Decision: astralis.Decision{Value: astralis.JSON(value)}}
	_, err := cluster.Answer(s.ctx, s.store.Bucket, s.journal(), s.leaderModel, answer)
	return err
}

func (s *site) nudge() { s.must(s.order(cluster.Order{After: cluster.IfDue})) }

// timer requires that the run is parked with one timer, for its time, and returns that.
func (s *site) timer() (cluster.Ref, time.Time) {
	s.Helper()
	parked, err := journal.Decode[journal.RunParked](s.stops(journal.StatusParked).Last())
	s.must(err)
	s.equal(len(s.timers), 1)
	ref, found := s.timers[parked.Wake]
	s.equal(found, true)
	return ref, parked.Wake
}

var waitingTests = map[string]func(*site){
	"an item that sleeps is woken by a timer, and no sooner": func(s *site) {
		s.submit(`{"name":"a","sleep":1500},{"name":"b","sleep":3600000}`)
		s.must(s.Wait(s.ctx, run))
		if s.journal().Step("2.1").Outcome == nil { // on a slow machine it has woken already
			ref, at := s.timer()
			time.Sleep(time.Until(at))
			delete(s.timers, at)
			s.must(s.helper.Route(s.ctx, ref))
		}
		ref, at := s.timer()
		s.equal(time.Until(at) > 50*time.Minute, true)
		s.equal(s.journal().Step("2.1").Status(), journal.StatusDone)

		events := len(s.journal().Events)
		delete(s.timers, at)
		s.must(s.helper.Route(s.ctx, ref)) // by a clock that is ahead
		s.timer()
		s.equal(len(s.journal().Events), events)

		s.must(s.Cancel(s.ctx, run))
		s.stops(journal.StatusInterrupted)
		s.equal(len(s.timers), 0)
		orders := len(s.refs())
		s.must(s.helper.Route(s.ctx, ref))
		s.equal(len(s.refs()), orders)
	},

	"an early answer by name goes to one item of all the batches": func(s *site) {
		letGo := s.leaderModel.hold("first")
		s.submit(`{"name":"a","count":true},{"name":"b","count":true},{"name":"c","count":true}`)
		s.awaitCalls(s.leaderModel, "first")
		s.must(s.give("count", "1"))
		s.must(s.give("count", "1"))
		s.equal(errors.As(s.give("count", "2"), new(*mailbox.ConflictError)), true)
		letGo()
		waiting := s.stops(journal.StatusParked).Waiting()
		s.equal(len(waiting), 2)

		s.equal(errors.As(s.give(waiting[0].StepID, `"many"`), new(*mailbox.InvalidError)), true)
		s.refusal(s.give(waiting[0].StepID, `"`+key+`"`), "holds one of your keys")
		for _, q := range waiting {
			s.must(s.give(q.StepID, "1"))
		}
		s.nudge()
		s.stops(journal.StatusDone)
		s.gave(`["a:1","b:1","c:1"]`)
	},

	"an early answer that does not fit is set aside": func(s *site) {
		letGo := s.leaderModel.hold("first")
		s.submit(`{"name":"a","count":true},{"name":"b","count":true}`)
		s.awaitCalls(s.leaderModel, "first")
		s.must(s.give("2.1.2", `"many"`))
		s.must(s.give("2.2.2", "2"))
		letGo()
		waiting := s.stops(journal.StatusParked).Waiting()
		s.equal(len(waiting), 1)
		s.equal(len(waiting[0].Refused), 1)
		s.must(s.give("count", "1"))
		s.nudge()
		s.stops(journal.StatusDone)
		s.gave(`["a:1","b:2"]`)
	},

	"an answer that an earlier release stored is taken up": func(s *site) {
		s.submit(`{"name":"a","ask":true}`)
		parked := s.stops(journal.StatusParked)
		const stored = `{"2.1.2 0 0 14f1688020e16546e13854e7ed4e7ce9":{"approved":false,"approver":"cli"}}`
		s.must(s.store.Bucket.Create(s.ctx, "run/answers/00000000", fmt.Appendln(nil, stored)))
		s.refusal(s.answer(parked, "2.1.2", true), "has been rejected already")
		s.nudge()
		s.stops(journal.StatusDone)
		s.gave(`["a:rejected"]`)
	},

	"a run that was canceled before it began never does": func(s *site) {
		s.must(s.Cancel(s.ctx, run))
		s.submit(ab)
		s.must(s.Wait(s.ctx, run))
		s.equal(s.leaderModel.called(), "")
	},
}
