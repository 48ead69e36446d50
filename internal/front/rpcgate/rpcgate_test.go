package rpcgate

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"
)

func TestALineWithNoEndIsAnsweredAndEndsTheInput(t *testing.T) {
	zero, err := os.Open("/dev/zero")
	if err != nil {
		t.Fatal(err)
	}
	defer zero.Close()
	var out strings.Builder
	if _, err := io.ReadAll(New(zero, &out)); !errors.Is(err, errEndless) || !strings.Contains(out.String(), "at most 10 MB") {
		t.Errorf("got %v, and the answer %s", err, &out)
	}
}

func TestRequestsDoNotPileUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const request = `{"jsonrpc":"2.0","id":1,"method":"ping"}` + "\n"
		var out strings.Builder
		passed, err := io.ReadAll(New(strings.NewReader(strings.Repeat(request, maxUnanswered+2)), &out))
		if err != nil || len(passed) != maxUnanswered*len(request) || strings.Count(out.String(), "wait for an answer") != 2 {
			t.Errorf("%d requests passed, with the error %v and the answers %s", len(passed)/len(request), err, &out)
		}
	})
}
