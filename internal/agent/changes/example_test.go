package changes_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/astralis-go/astralis/internal/agent/changes"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "greeting.txt")
	check(os.WriteFile(file, []byte("Helo\n"), 0o644))

	ctx := context.Background()
	opts := changes.Options{Workspace: dir, Store: filepath.Join(dir, "store")}
	tracker, err := changes.Track(opts)
	check(err)
	defer tracker.Close()

	opening, done, err := tracker.Begin(ctx)
	check(err)
	records := []changes.Record{opening}
	check(os.WriteFile(file, []byte("Hello\n"), 0o644))
	records = append(records, done())
	fmt.Print(changes.Summarize(ctx, opts, records).Files[0].Diff)

	outcome, err := changes.Undo(ctx, opts, changes.Request{Records: records}, func(changes.Record) error { return nil })
	check(err)
	fmt.Println("restored", outcome.Restored)
	// Output:
	// --- a/greeting.txt
	// +++ b/greeting.txt
	// @@ -1,1 +1,1 @@
	// -Helo
	// +Hello
	// restored [greeting.txt]
}
