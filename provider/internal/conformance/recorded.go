package conformance

import (
	"flag"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update-reply", false, "write testdata/reply.stream from the fake's reply")

// WantRecordedReply checks that testdata/reply.stream holds the frames of ToolUse.
// The tests in internal/dev/interop/sdk serve that file to the vendor's SDK.
func (p Protocol) WantRecordedReply(t *testing.T) {
	t.Helper()
	const file = "testdata/reply.stream"
	reply := strings.Join(p.ToolUse(), "")
	if *update {
		check(t, os.WriteFile(file, []byte(reply), 0o644))
	}
	recorded, err := os.ReadFile(file)
	check(t, err)
	if string(recorded) != reply {
		t.Errorf("%s is out of date: run this test with -update-reply", file)
	}
}
