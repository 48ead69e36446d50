package astralis_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/journal"
)

// steps runs a Do for each word, or an Approve for "?". A word that starts with "+" is
// a step that a change has added, and one with "-" a step that it has removed.
func steps(ctx context.Context, words string) (done string, err error) {
	for word := range strings.FieldsSeq(words) {
		name := strings.TrimLeft(word, "+-")
		switch {
		case name != word && astralis.Predates(ctx, "change") != (word[0] == '-'):
			continue
		case name == "?":
			_, err = confirm(ctx)
		default:
			_, err = astralis.Do(ctx, name, func(context.Context) (none, error) { return none{}, nil })
		}
		if err != nil {
			return "", err
		}
		done += name
	}
	return done, nil
}

func stepping(words string) *flow {
	return define(func(ctx context.Context) (string, error) { return steps(ctx, words) })
}

func TestARunPredatesAChangeThatItHasComePast(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"a ? b", "a +x ? b", "a?b"},
		{"a ? b", "a ? +x b", "a?xb"},
		{"a ? b", "-a ? b", "a?b"},
		{"a ? b", "a ? -b", "a?"},
		{"a ? b", "-a ? +a b", "a?b"}, // the step has moved, and must not run twice
		{"a +x ? b", "a +x ? +y b", "ax?yb"},
		{"a -x ? b", "a -x ? b", "a?b"},
	} {
		var d disk
		d.parks(t, stepping(c.before), nil)
		d.succeeds(t, stepping(c.after), yesTo(d.read(t).Waiting()[0].StepID, nil, false), c.want)
		equal(t, len(payloads[journal.ChangeAsked](t, &d)), 1)
	}
}

func TestAFinishedRunPredatesAChangeAtItsEnd(t *testing.T) {
	var d disk
	d.succeeds(t, stepping("a"), astralis.Options{}, "a")
	d.succeeds(t, stepping("a +x"), astralis.Options{}, "a")
	equal(t, astralis.Predates(t.Context(), "change"), false)
}

func TestEachTurnHasItsOwnAnswer(t *testing.T) {
	var d disk
	d.succeeds(t, stepping("a"), astralis.Options{}, "a")
	changed := stepping("a +x")
	second, err := changed.Run(t.Context(), none{}, d.open(t, astralis.Options{}))
	must(t, err)
	equal(t, second.Output, "ax")
	replayed, err := d.replay(t, changed)
	must(t, err)
	equal(t, replayed, "ax")
}

func TestAChangeIsMadeInNoneOfThePlacesOfARunThatPredatesOne(t *testing.T) {
	fanning := func(first, each string) *flow {
		return define(func(ctx context.Context) (string, error) {
			before, err := steps(ctx, first)
			if err != nil {
				return "", err
			}
			task := astralis.Go(ctx, "later", func(ctx context.Context) (string, error) { return steps(ctx, each) })
			after, err := task.Wait()
			return fmt.Sprint(before, " ", after), err
		})
	}
	var d disk
	d.parks(t, fanning("a ?", "b"), nil)
	d.succeeds(t, fanning("-a ?", "+a b"), yesTo("2", nil, false), "a? b")
}
