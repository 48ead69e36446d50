package astralis_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/journal"
)

type tally struct {
	Runs int `json:"runs" jsonschema:"minimum=0"`
}

func readTally(m astralis.Memory, key string) *flow {
	return define(func(ctx context.Context) (string, error) {
		value, found, err := astralis.MemoryRead[tally](ctx, "read", m, key)
		return fmt.Sprint(value.Runs, found), err
	})
}

func writeTally(m astralis.Memory, key string, runs int) *flow {
	return define(func(ctx context.Context) (string, error) {
		return "", astralis.MemoryWrite(ctx, "write", m, key, tally{runs})
	})
}

func TestMemory(t *testing.T) {
	m := astralis.Memory{Dir: filepath.Join(t.TempDir(), "new", "memory")}
	var missing, written, read disk
	missing.succeeds(t, readTally(m, "k"), astralis.Options{}, "0 false")
	written.succeeds(t, writeTally(m, "k", 3), astralis.Options{}, "")
	expect[*astralis.SchemaValidationError](t, errOf(new(disk).run(t, writeTally(m, "k", -1), astralis.Options{})), "/runs")
	read.succeeds(t, readTally(m, "k"), astralis.Options{}, "3 true")
	equal(t, payloads[journal.MemoryRead](t, &read)[0].SHA256, payloads[journal.MemoryWrite](t, &written)[0].SHA256)

	// A replay sees memory as it was, and leaves it as it is.
	missing.succeeds(t, readTally(m, "k"), astralis.Options{}, "0 false")
	stopped(t, errOf(read.replay(t, readTally(m, "other"))), journal.Diverged, `"other"`)
	stopped(t, errOf(written.replay(t, writeTally(m, "k", 4))), journal.Diverged, "another value")
}

func TestMemoryFilesAsPeopleLeaveThem(t *testing.T) {
	m := astralis.Memory{Dir: t.TempDir()}
	for key, content := range map[string]string{"edited": "\uFEFF{\r\n \"runs\": 2\r\n}\r\n", "old": `{"count":2}`, "torn": `{"ru`} {
		must(t, os.WriteFile(filepath.Join(m.Dir, key+".json"), []byte(content), 0o600))
	}
	must(t, os.Symlink("edited.json", filepath.Join(m.Dir, "link.json")))
	new(disk).succeeds(t, readTally(m, "edited"), astralis.Options{}, "2 true")
	for _, key := range []string{"old", "torn"} {
		expect[*astralis.SchemaValidationError](t, errOf(new(disk).run(t, readTally(m, key), astralis.Options{})), key+".json")
	}
	for _, key := range []string{"link", "", "../up", ".hidden", "a/b", "line\n", strings.Repeat("k", 129)} {
		expect[*astralis.ConfigError](t, errOf(new(disk).run(t, writeTally(m, key, 1), astralis.Options{})))
	}
}

func TestMemoryUpdatesFromTwoProcessesAllCount(t *testing.T) {
	const dirVariable, each = "ASTRALIS_TEST_MEMORY", 20
	if dir := os.Getenv(dirVariable); dir != "" {
		must(t, errOf(new(disk).run(t, define(func(ctx context.Context) (string, error) {
			return "", errOf(astralis.Fanout(ctx, "each", make([]int, each), 4, func(ctx context.Context, _, _ int) (tally, error) {
				return astralis.MemoryUpdate(ctx, "count", astralis.Memory{Dir: dir}, "k", func(old tally) (tally, error) { return tally{old.Runs + 1}, nil })
			}))
		}), astralis.Options{})))
		return
	}
	t.Parallel()
	m := astralis.Memory{Dir: t.TempDir()}
	var processes sync.WaitGroup
	for range 2 {
		processes.Go(func() {
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), dirVariable+"="+m.Dir)
			if output, err := child.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
	processes.Wait()
	new(disk).succeeds(t, readTally(m, "k"), astralis.Options{}, fmt.Sprint(2*each, true))
}
