package astralis_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A dripping model streams each reply in pieces. Before a failure it streams some text.
type dripping struct {
	*at.Model
	size func() int
}

func (p dripping) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	reply, err := p.Model.Generate(ctx, req, func(d model.Delta) {
		for rest := []rune(d.Text); len(rest) > 0; {
			n := min(p.size(), len(rest))
			d.Text = string(rest[:n])
			rest = rest[n:]
			stream(d)
		}
	})
	if err != nil {
		stream(model.Delta{Kind: model.DeltaText, Text: "Half a"})
	}
	return reply, err
}

// A wire is what a client gets, with the neighbouring parts of one block joined.
type wire []string

func (w *wire) add(d astralis.Delta) {
	label := fmt.Sprintf("%d %s", d.Reply, d.Kind)
	if d.Kind == astralis.DeltaToolCall {
		label += fmt.Sprintf(" %d %s", d.Call, d.Tool)
	}
	if d.Recorded {
		label += " recorded"
	}
	label += ": "
	if last := len(*w) - 1; last < 0 || !strings.HasPrefix((*w)[last], label) {
		*w = append(*w, label)
	}
	(*w)[len(*w)-1] += d.Text + string(d.Reason)
}

func dripped(replies []at.Reply, size func() int, onDelta func(astralis.Delta)) astralis.Options {
	return astralis.Options{Provider: dripping{&at.Model{Script: script{"read": replies}}, size}, OnDelta: onDelta, Retries: 1}
}

func byLetter() int { return 1 }

func TestDeltasSayWhatTheyBelongTo(t *testing.T) {
	tools, err := orderTools()
	must(t, err)
	w := define(func(ctx context.Context) (string, error) {
		days, err := astralis.Agent[[]int](ctx, "read", astralis.Ask{Prompt: "When?", Repairs: 1}, astralis.Loop{Tools: tools, MaxTurns: 5})
		return fmt.Sprint(days), err
	})
	var got wire
	d := new(disk)
	d.succeeds(t, w, dripped([]at.Reply{
		at.Fail(&model.Error{Kind: model.Outage, Message: "broken", RetryAfter: time.Millisecond}),
		at.Together(at.Text("Looking."), at.Call("status", Order{ID: "1"}), at.Call("status", Order{ID: "2"})),
		submits(`{"value": ["soon"]}`),
		at.Text("```json\n{\"value\": [3, 4]}\n```"),
	}, byLetter, got.add), "[3 4]")
	equal(t, got, wire{
		"1 text: Half a", "1 withdrawn: failed",
		"2 text: Looking.", `2 toolCall 0 status: {"id":"1"}`, `2 toolCall 1 status: {"id":"2"}`,
		`3 answer: ["soon"]`, "3 withdrawn: rejected",
		"4 answer: [3, 4]",
	})

	// A client that joins on resume is sent the replies on record.
	got = nil
	d.crashAfter(t, journal.TypeAgentNotice, "1")
	d.succeeds(t, w, dripped([]at.Reply{at.Answer([]int{5})}, byLetter, got.add), "[5]")
	equal(t, got[len(got)-3:], wire{`2 answer recorded: ["soon"]`, "2 withdrawn recorded: rejected", "3 answer: [5]"})
}

func TestTheLastReplyOfAFailedStepIsWithdrawn(t *testing.T) {
	for want, reply := range map[string]at.Reply{
		"1 withdrawn: rejected": submits(wrongBill),
		"1 withdrawn: failed":   at.Fail(&model.Error{Message: "refused"}),
	} {
		var got wire
		_, err := new(disk).run(t, inferring[Bill](0), dripped([]at.Reply{reply}, byLetter, got.add))
		expect[*astralis.StepError](t, err)
		equal(t, got[1:], wire{want})
	}
}

func TestAPartialAnswerIsNeverMisleading(t *testing.T) {
	type report struct {
		Text    string        `json:"text"`
		Due     astralis.Date `json:"due"`
		Amounts []json.Number `json:"amounts"`
		Level   string        `json:"level" jsonschema:"enum=low,enum=lowest"`
		Action  Action        `json:"action"`
	}
	const sent = `{"text": "caf\u00e9 \"\ud83d\ude00\" }", "due": "2027-03-01", "amounts": [12.50, 300], "level": "lowest", "action": {"reply": "No."}}`
	var whole report
	must(t, json.Unmarshal([]byte(sent), &whole))
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var partial astralis.Partial[report]
		changes := 0
		opts := dripped([]at.Reply{submits(sent)}, func() int { return 1 + random.IntN(int(seed)+1) }, func(d astralis.Delta) {
			if !partial.Add(d) {
				return
			}
			changes++
			got := partial.Value()
			isStart := strings.HasPrefix(whole.Text, got.Text) && slices.Equal(got.Amounts, whole.Amounts[:len(got.Amounts)])
			if !isStart || !got.Due.IsZero() && got.Due != whole.Due || got.Level == "low" {
				t.Errorf("seed %d: %+v is not the start of the answer", seed, got)
			}
		})
		_, err := new(disk).run(t, inferring[report](0), opts)
		must(t, err)
		equal(t, partial.Value(), whole)
		if changes < 5 {
			t.Errorf("seed %d: the value changed only %d times", seed, changes)
		}
	}
}

func TestAnAnswerWithoutItsBoxIsStreamedAsAnAnswer(t *testing.T) {
	const sent = `{"reply":"No."}`
	for _, c := range []struct {
		reply at.Reply
		want  wire
	}{
		{submits(sent), wire{"1 answer: " + sent}},
		{at.Text("```json\n" + sent + "\n```"), wire{"1 text: ```json\n" + sent + "\n```", "1 withdrawn: corrected", "2 answer: " + sent}},
	} {
		var got wire
		new(disk).succeeds(t, inferring[Action](0), dripped([]at.Reply{c.reply}, byLetter, got.add), sent)
		equal(t, got, c.want)
	}
}

func TestAPartialOfPlainText(t *testing.T) {
	var partial astralis.Partial[string]
	var seen []string
	opts := dripped([]at.Reply{at.Fail(&model.Error{Kind: model.Outage, RetryAfter: time.Millisecond}), at.Text("Hi")}, byLetter, func(d astralis.Delta) {
		if partial.Add(d) {
			seen = append(seen, partial.Value())
		}
	})
	new(disk).succeeds(t, inferring[string](0), opts, `"Hi"`)
	equal(t, seen, []string{"Half a", "", "H", "Hi"})
}

func TestAPartialShowsNoHalfOfANumberInQuotes(t *testing.T) {
	type line struct {
		Count int      `json:"count,string"`
		Share *big.Rat `json:"share"`
		Note  string   `json:"note"`
	}
	var p astralis.Partial[line]
	var seen []string
	for _, c := range `{"count":"123","share":"1/30","note":"ab"}` {
		p.Add(astralis.Delta{Kind: astralis.DeltaAnswer, Text: string(c)})
		seen = append(seen, fmt.Sprint(p.Value()))
	}
	equal(t, slices.Compact(seen), []string{"{0 <nil> }", "{123 <nil> }", "{123 1/30 }", "{123 1/30 a}", "{123 1/30 ab}"})
}
