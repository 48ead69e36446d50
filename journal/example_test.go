package journal_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"

	"github.com/astralis-go/astralis/journal"
)

const path = "../testdata/format1/journal.jsonl"

func ExampleLoad() {
	run, err := journal.Load(path)
	if err != nil {
		log.Fatal(err)
	}
	for step := range run.Root.Descendants() {
		fmt.Println(step.ID, step.Kind, step.Name, step.Status())
	}
	fmt.Println(run.Status, run.Spend())
	// Output:
	// 1 memory count done
	// 2 infer optional failed
	// 3 go status done
	// 3.1 tool status done
	// 4 agent support done
	// 5 fanout checks done
	// 5.1 worker checks[0] done
	// 5.1.1 verify check done
	// 6 approve review done
	// 7 do send done
	// done 9 model calls, 2312 tokens, $0.0030
}

func ExamplePeek() {
	summary, err := journal.Peek(path)
	fmt.Println(summary.Workflow, summary.Status, err)
	// Output: kitchen-sink done <nil>
}

func ExampleReader() {
	file, err := os.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()

	events := journal.NewReader(file)
	for {
		e, err := events.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			log.Fatal(err)
		}
		if blocked, err := journal.Decode[journal.ToolBlocked](e); err == nil {
			fmt.Println(blocked.Tool, "was blocked by", blocked.By)
		}
	}
	// Output: refund was blocked by policy
}

func ExampleRun_Request() {
	run, err := journal.Load(path)
	if err != nil {
		log.Fatal(err)
	}
	request, err := run.Request(run.Step("4").Actions[0].Begin.Seq)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(request.Model, request.Messages[0].Content.Text())
	// Output: scripted/model Where is order 7?
}

func ExampleRun_ForkTo() {
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	run, err := journal.Load(path)
	if err != nil {
		log.Fatal(err)
	}
	w, err := journal.Create(dir, journal.NewID())
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(run.ForkTo(w, "5"), w.Close()); err != nil {
		log.Fatal(err)
	}

	// Resuming this journal would go live at step 5.
	fork, err := journal.Load(w.Path())
	fmt.Println(len(fork.Root.Children), "steps,", fork.Spend(), err)
	// Output: 4 steps, 0 model calls <nil>
}

func ExampleFailureOf() {
	_, err := os.Open("missing.txt")
	back := journal.FailureOf(err).Err()
	pathErr, _ := errors.AsType[*fs.PathError](back)
	fmt.Println(errors.Is(back, fs.ErrNotExist), pathErr.Path)
	// Output: true missing.txt
}
