package quickstart_test

import (
	"os"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	_ "github.com/astralis-go/astralis/internal/sys/quickstart"
)

func percent() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

var atStart = percent()

func TestOnlyTheFirstCollectionIsPutOff(t *testing.T) {
	if os.Getenv("GOGC") != "" {
		t.Skip("GOGC is set")
	}
	if atStart != 200 {
		t.Errorf("the program began with GOGC=%d", atStart)
	}
	runtime.GC()
	for deadline := time.Now().Add(time.Minute); percent() != 100; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("after a collection, GOGC is still %d", percent())
		}
	}
}
