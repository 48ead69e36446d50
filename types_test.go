package astralis_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

func submits(text string) at.Reply {
	return func(context.Context, *model.Request) (*model.Reply, error) {
		return &model.Reply{Content: model.Content{{Type: model.ToolCall, Name: "submit_result", Arguments: text}}, Stop: model.StopToolUse}, nil
	}
}

// inferring is a workflow that prints its answer as JSON.
func inferring[T any](repairs int) *flow {
	return define(func(ctx context.Context) (string, error) {
		answer, err := astralis.Infer[T](ctx, "read", astralis.Ask{Prompt: "Read it.", Repairs: repairs})
		if err != nil {
			return "", err
		}
		text, err := json.Marshal(&answer)
		return string(text), err
	})
}

// takesAnswer requires that an answer comes through as want, live and in a replay.
func takesAnswer[T any](t *testing.T, sent, want string) {
	t.Helper()
	new(disk).succeeds(t, inferring[T](0), scripted(script{"read": {submits(sent)}}), want)
}

func refusesAnswer[T any](t *testing.T, sent string, says ...string) {
	t.Helper()
	_, err := new(disk).run(t, inferring[T](0), scripted(script{"read": {submits(sent)}}))
	expect[*astralis.SchemaValidationError](t, err, says...)
}

// A decimal reads and writes itself as the decimal libraries' types do.
type decimal struct{ value big.Rat }

func (d decimal) MarshalJSON() ([]byte, error) { return json.Marshal(d.value.FloatString(2)) }

func (d *decimal) UnmarshalJSON(text []byte) error {
	return d.UnmarshalText([]byte(strings.Trim(string(text), `"`)))
}

func (d *decimal) UnmarshalText(text []byte) error {
	if _, ok := d.value.SetString(string(text)); !ok {
		return errors.New("no decimal")
	}
	return nil
}

func TestNumbersStayExact(t *testing.T) {
	type amounts struct {
		Number json.Number `json:"number" jsonschema:"minimum=0.1"`
		ID     int64       `json:"id"`
		Big    big.Int     `json:"big"`
		Price  decimal     `json:"price"`
	}
	const exact = `{"number":12345678901234567890.10,"id":9007199254740993,"big":123456789012345678901234567890,"price":"90071992547409931.01"}`
	takesAnswer[amounts](t, exact, exact)
	takesAnswer[amounts](t, `{"number":"1.50","id":3.0,"big":1e3,"price":0.1}`, `{"number":1.50,"id":3,"big":1000,"price":"0.10"}`)
	takesAnswer[json.Number](t, `{"value":2.0}`, `2.0`)
	refusesAnswer[amounts](t, `{"number":0.09999999999999999999,"id":1,"big":1,"price":1}`, "/number", "minimum")
	refusesAnswer[amounts](t, `{"number":"1,50","id":1,"big":1,"price":"1,50"}`, "/number", "/price")
	refusesAnswer[amounts](t, `{"number":1,"id":9223372036854775808,"big":1,"price":1}`, "/id", "int64")
	refusesAnswer[json.Number](t, `{"value":1e999999999}`, "over 1000 digits")
}

func TestANumberInQuotesStaysExact(t *testing.T) {
	type quoted struct {
		Total json.Number `json:"total,string"`
	}
	takesAnswer[quoted](t, `{"total":"1.50"}`, `{"total":"1.50"}`)
	refusesAnswer[quoted](t, `{"total":"1,50"}`, "/total")
	w := define(func(ctx context.Context) (string, error) {
		got, err := astralis.Do(ctx, "sum", func(context.Context) (quoted, error) { return quoted{"1.50"}, nil })
		return got.Total.String(), err
	})
	new(disk).succeeds(t, w, astralis.Options{}, "1.50")
}

func TestDates(t *testing.T) {
	type dates struct {
		Day      astralis.Date  `json:"day" jsonschema_description:"When."`
		Optional astralis.Date  `json:"optional,omitzero"`
		Pointer  *astralis.Date `json:"pointer"`
		Tagged   []time.Time    `json:"tagged" jsonschema:"format=date"`
	}
	takesAnswer[dates](t, `{"day":"2024-02-29","optional":null,"pointer":null,"tagged":["2027-01-04"]}`, `{"day":"2024-02-29","pointer":null,"tagged":["2027-01-04T00:00:00Z"]}`)
	refusesAnswer[dates](t, `{"day":"2023-02-29","pointer":"1/2/2027","tagged":["2027-01-04T10:00:00Z"]}`, "/day", "/pointer", "/tagged/0")
}

func TestLosslessReadingsOfAnAnswer(t *testing.T) {
	type tagged struct {
		Tags []string `json:"tags"`
		Note string   `json:"note,omitempty"`
	}
	const want = `{"tags":["a"]}`
	takesAnswer[tagged](t, "```json\r\n"+want+"\r\n```", want)
	takesAnswer[tagged](t, `{"tags":"[\"a\"]"}`, want)
	takesAnswer[tagged](t, `{"tags":["a"],"note":null}`, want)
	takesAnswer[[]int](t, "```\n[1, 2]\n```", `[1,2]`)
	takesAnswer[map[string]tagged](t, `{"k":{"tags":["a"],"note":null}}`, `{"k":`+want+`}`)
	refusesAnswer[tagged](t, `{"tags":null}`, "/tags")
	refusesAnswer[[]int](t, `{"value":[1],"more":[2]}`, "more")
}

func TestOneOfInAnAnswer(t *testing.T) {
	const refund = `{"refund":{"id":"7"}}`
	takesAnswer[Action](t, `{"value":`+refund+`}`, refund)
	takesAnswer[Action](t, refund, refund)
	takesAnswer[Action](t, `{"value":{"reply":""}}`, `{"reply":""}`)
	takesAnswer[[]Action](t, `{"value":[{"refund":{"id":"7"},"reply":null}]}`, "["+refund+"]")
	refusesAnswer[Action](t, `{"value":{}}`, "one of its alternatives")
	refusesAnswer[Action](t, `{"value":{"refund":{"id":"7"},"reply":"No."}}`, "one of its alternatives")

	_, err := new(disk).run(t, inferring[Action](0), scripted(script{"read": {submits(`{"value":{"refund":{"id":[]}}}`)}}))
	equal(t, as[*astralis.SchemaValidationError](t, err).Violations, []string{"/value/refund/id: got array, want string"})

	type notPointer struct {
		astralis.OneOf
		Text string `json:"text,omitempty"`
	}
	_, err = new(disk).run(t, inferring[notPointer](0), scripted(nil))
	expect[*astralis.ConfigError](t, err, "Text", "must be a pointer")
}

func TestOneOfInArgumentsAndInput(t *testing.T) {
	act := tool.Func("act", "Act.", func(_ context.Context, a Action) (Action, error) { return a, nil })
	w := define(func(ctx context.Context) (string, error) {
		return astralis.Agent[string](ctx, "agent", astralis.Ask{Prompt: "Go."}, astralis.Loop{Tools: allowAll(t, act), MaxTurns: 3, OnToolError: astralis.ReportErrors})
	})
	d := new(disk)
	d.succeeds(t, w, scripted(script{"agent": {
		at.Call("act", json.RawMessage(`{"refund":{"id":"7"},"reply":"No."}`)),
		at.Call("act", json.RawMessage(`{"refund":null,"reply":"No."}`)),
		at.Text("Done."),
	}}), "Done.")
	results := payloads[journal.ToolResult](t, d)
	equal(t, results[len(results)-1].Content.Text(), `{"reply":"No."}`)
	equal(t, strings.Contains(string(d.data), "one of its alternatives"), true)

	echo := astralis.Define("echo", func(_ context.Context, a Action) (Action, error) { return a, nil })
	run, err := echo.Run(t.Context(), Action{Reply: new("Yes.")}, new(disk).open(t, astralis.Options{}))
	must(t, err)
	equal(t, *run.Output.Reply, "Yes.")
	_, err = echo.Run(t.Context(), Action{}, new(disk).open(t, astralis.Options{}))
	expect[*astralis.SchemaValidationError](t, err, "the input", "one of its alternatives")
}

type brokenSchema string

func (brokenSchema) JSONSchema() json.RawMessage { return []byte(`{"type":"text"}`) }

type opaque struct{ text string }

func (o opaque) MarshalJSON() ([]byte, error) { return []byte(o.text), nil }

func (o *opaque) UnmarshalJSON(text []byte) error {
	o.text = string(text)
	return nil
}

func TestATypeGivesItsOwnSchema(t *testing.T) {
	type price struct {
		Currency Currency `json:"currency" jsonschema_description:"Of the total."`
	}
	scriptedModel := &at.Model{Script: script{"read": {submits(`{"currency":"EUR"}`)}}}
	new(disk).succeeds(t, inferring[price](0), astralis.Options{Provider: scriptedModel}, `{"currency":"EUR"}`)
	shown := string(scriptedModel.Requests()[0].Tools[0].Parameters)
	if want := `"currency":{"type":"string","description":"Of the total.","pattern":"^[A-Z]{3}$"}`; !strings.Contains(shown, want) {
		t.Errorf("the model was shown %s, without %s", shown, want)
	}
	refusesAnswer[price](t, `{"currency":"euro"}`, "/currency")

	_, err := new(disk).run(t, inferring[brokenSchema](0), scripted(nil))
	expect[*astralis.ConfigError](t, err, "brokenSchema.JSONSchema")

	d := new(disk)
	d.succeeds(t, inferring[opaque](0), scripted(script{"read": {submits(`{"value":[1]}`)}}), `[1]`)
	equal(t, strings.Contains(string(d.data), "opaque reads its own JSON"), true)
}

const (
	wrongBill = `{"due":"2027-03-01","lines":[0.10,0.20],"total":0.40}`
	rightBill = `{"due":"2027-03-01","lines":[0.10,0.20],"total":0.30}`
)

func TestAValidateErrorIsRepaired(t *testing.T) {
	agent := define(func(ctx context.Context) (string, error) {
		bills, err := astralis.Agent[[]Bill](ctx, "read", astralis.Ask{Prompt: "Read it.", Repairs: 1}, astralis.Loop{MaxTurns: 2})
		return fmt.Sprint(bills), err
	})
	inList := func(bill string) at.Reply { return submits(`{"value":[` + rightBill + "," + bill + `]}`) }
	for place, c := range map[string]struct {
		w       *flow
		replies []at.Reply
		want    string
	}{
		"/":        {inferring[Bill](1), []at.Reply{submits(wrongBill), submits(rightBill)}, rightBill},
		"/value/1": {agent, []at.Reply{inList(wrongBill), inList(rightBill)}, "[{2027-03-01 [0.10 0.20] 0.30} {2027-03-01 [0.10 0.20] 0.30}]"},
	} {
		d := new(disk)
		d.succeeds(t, c.w, scripted(script{"read": c.replies}), c.want)
		notice := payloads[journal.AgentNotice](t, d)[0].Text
		if want := "- " + place + ": the lines add up to 0.30, but the total is 0.40\n"; !strings.Contains(notice, want) {
			t.Errorf("the model was told %q, without %q", notice, want)
		}
		for _, kind := range []journal.Type{journal.TypeAgentNotice, journal.TypeInferenceResponse} {
			d.crashAfter(t, kind, "1")
			d.succeeds(t, c.w, scripted(script{"read": c.replies[1:]}), c.want)
		}
	}
	refusesAnswer[Bill](t, wrongBill, "the lines add up to 0.30")
}

func TestANoticeListsOnlyTheFirstViolations(t *testing.T) {
	d := new(disk)
	wrong := submits(`{"value":[` + strings.Repeat(`"x",`, 300) + `1]}`)
	d.succeeds(t, inferring[[]int](1), scripted(script{"read": {wrong, submits(`{"value":[1]}`)}}), `[1]`)
	notice := payloads[journal.AgentNotice](t, d)[0].Text
	equal(t, strings.Count(notice, "want integer"), 50)
	equal(t, strings.Contains(notice, "and 250 more"), true)
}

// A fickle is valid while fickleRefuses is false, as if its Validate method read the clock.
type fickle struct {
	N int `json:"n"`
}

var fickleRefuses bool

func (fickle) Validate() error {
	if fickleRefuses {
		return errors.New("not today")
	}
	return nil
}

func TestAReplayKeepsWhatValidateSaid(t *testing.T) {
	t.Cleanup(func() { fickleRefuses = false })
	fickleRefuses = true
	relent := func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		fickleRefuses = false
		return submits(`{"n":2}`)(ctx, req)
	}
	d := new(disk)
	d.succeeds(t, inferring[fickle](1), scripted(script{"read": {submits(`{"n":1}`), relent}}), `{"n":2}`)
	fickleRefuses = true
	got, err := d.replay(t, inferring[fickle](1))
	must(t, err)
	equal(t, got, `{"n":2}`)

	// A step that failed is asked again on resume.
	d = new(disk)
	_, err = d.run(t, inferring[fickle](0), scripted(script{"read": {submits(`{"n":1}`)}}))
	expect[*astralis.SchemaValidationError](t, err, "not today")
	fickleRefuses = false
	_, err = d.replay(t, inferring[fickle](0))
	expect[*astralis.SchemaValidationError](t, err, "not today")
	d.succeeds(t, inferring[fickle](0), scripted(script{"read": {submits(`{"n":3}`)}}), `{"n":3}`)
}
