package pipe_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/model"
)

// pair connects two ends, which setUp gives their handlers. Hanging up closes both.
func pair(t *testing.T, setUp func(a, b *pipe.Conn)) (a *pipe.Conn, hangUp func()) {
	aIn, bOut := io.Pipe()
	bIn, aOut := io.Pipe()
	a, b := pipe.New(aIn, aOut), pipe.New(bIn, bOut)
	setUp(a, b)
	var serving sync.WaitGroup
	for _, end := range []*pipe.Conn{a, b} {
		serving.Go(func() {
			if err := end.Serve(context.Background()); err != nil {
				t.Error(err)
			}
		})
	}
	hangUp = func() {
		_, _ = aOut.Close(), bOut.Close()
		serving.Wait()
	}
	t.Cleanup(hangUp)
	return a, hangUp
}

func TestCallsGoBothWaysAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, _ := pair(t, func(a, b *pipe.Conn) {
			pipe.Handle(a, "double", func(_ context.Context, text string, _ func()) (string, error) { return text + text, nil })
			pipe.Handle(b, "relay", func(ctx context.Context, text string, _ func()) (string, error) {
				return pipe.Call[string](ctx, b, "double", text, nil)
			})
		})
		var calls sync.WaitGroup
		for i := range 20 {
			calls.Go(func() {
				text := strings.Repeat(fmt.Sprint(i, "\n"), i*2000)
				if got, err := pipe.Call[string](t.Context(), a, "relay", text, nil); err != nil || got != text+text {
					t.Errorf("call %d gave %d bytes, %v", i, len(got), err)
				}
			})
		}
		calls.Wait()
	})
}

func TestErrorsKeepTheirTypeAndTheResult(t *testing.T) {
	want := model.Error{Kind: model.RateLimit, Message: "slow down", Status: 429, RetryAfter: time.Minute}
	a, _ := pair(t, func(_, b *pipe.Conn) {
		pipe.Handle(b, "fail", func(context.Context, int, func()) (int, error) { return 7, fmt.Errorf("wrapped: %w", &want) })
		pipe.Handle(b, "unsendable", func(context.Context, int, func()) (func(), error) { return func() {}, nil })
	})
	n, err := pipe.Call[int](t.Context(), a, "fail", 0, nil)
	if got, ok := errors.AsType[*model.Error](err); !ok || *got != want || n != 7 {
		t.Errorf("got %d, %#v", n, err)
	}
	for _, c := range []struct {
		op, says string
		in       any
	}{{"other", "unknown message", 0}, {"fail", "malformed fail", "text"}, {"unsendable", "func()", 0}, {"fail", "func()", func() {}}} {
		if _, err := pipe.Call[int](t.Context(), a, c.op, c.in, nil); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("want %q, got %v", c.says, err)
		}
	}
}

func TestNotesArriveInOrderBeforeTheReply(t *testing.T) {
	var got []int
	a, _ := pair(t, func(a, b *pipe.Conn) {
		pipe.Listen(a, "note", func(n int) { got = append(got, n) })
		pipe.Handle(b, "count", func(context.Context, int, func()) (int, error) {
			return 0, errors.Join(b.Notify("note", 1), b.Notify("note", 0), b.Notify("note", 3))
		})
	})
	if _, err := pipe.Call[int](t.Context(), a, "count", nil, nil); err != nil || !slices.Equal(got, []int{1, 0, 3}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func waiting(_, b *pipe.Conn) {
	pipe.Handle(b, "wait", func(ctx context.Context, _ int, progress func()) (string, error) {
		progress()
		<-ctx.Done()
		return "so far", context.Cause(ctx)
	})
}

func TestCancelReachesTheHandler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, _ := pair(t, waiting)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if got, err := pipe.Call[string](ctx, a, "wait", 0, cancel); got != "so far" || !errors.Is(err, context.Canceled) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestHangingUpEndsCallsAndHandlers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, hangUp := pair(t, waiting)
		for range 2 {
			if _, err := pipe.Call[string](t.Context(), a, "wait", 0, hangUp); !errors.Is(err, pipe.ErrClosed) {
				t.Errorf("got %v", err)
			}
		}
	})
}

// Whatever the other side sends, Serve returns, and sends nothing but whole lines of JSON.
func FuzzServe(f *testing.F) {
	f.Add(`{"op":"wait","id":1,"body":1}` + "\n" + `{"op":"cancel","id":1}` + "\n" + `{"op":"wait","id":1}`)
	f.Add(`{"id":1,"error":{"type":"model.Error","message":"m","details":{"status":"x"},"causes":[{}]},"body":[]}`)
	f.Add(`{"op":"progress","id":1}` + "\n" + `{"op":"note","body":"x"}` + "\nnot JSON")
	f.Add(`{"op":"wait"}`)
	f.Fuzz(func(t *testing.T, input string) {
		synctest.Test(t, func(t *testing.T) {
			var sent bytes.Buffer
			c := pipe.New(strings.NewReader(input), &sent)
			waiting(nil, c)
			pipe.Listen(c, "note", func(int) {})
			var calling sync.WaitGroup
			calling.Go(func() {
				_, err := pipe.Call[int](t.Context(), c, "ask", 0, nil)
				_, _ = errors.AsType[*model.Error](err)
			})
			synctest.Wait()
			_ = c.Serve(t.Context())
			calling.Wait()
			for line := range bytes.Lines(sent.Bytes()) {
				if !json.Valid(line) {
					t.Errorf("it sent %q", line)
				}
			}
		})
	})
}
