package cli_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis/journal"
)

var undoSeeds = flag.Int("undo.seeds", 3, "how many histories of tasks, saves, kills and undos to try")

func TestEveryVersionThatYouSavedCanBeHadBack(t *testing.T) {
	t.Parallel()
	for seed := range *undoSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			h := newHistory(t, uint64(seed))
			for _, name := range historyFiles {
				h.save(name, true)
			}
			for range 10 {
				[]func(){h.task, h.task, h.task, h.saveAny, h.undo, h.undo, h.redo}[h.rand.IntN(7)]()
			}
			h.recoverAll()
		})
	}
}

var historyFiles = []string{"a", "b", "d/c"}

// A history is a random series of things that an agent and its user do to a few files.
type history struct {
	*user
	rand   *rand.Rand
	serial int
	// owed has the texts that the user has saved, and has not themselves replaced.
	// Sure has, after their files' names, those that can't be taken for the agent's.
	owed, sure map[string]bool
	// crashed says that a task has been killed, so that a save may seem to be its work.
	crashed bool
	// calls gets a channel for each model call, whose reply waits until that is closed.
	calls chan chan struct{}
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{
		user:  newUser(t, ""),
		rand:  rand.New(rand.NewPCG(seed, 1)),
		owed:  map[string]bool{},
		sure:  map[string]bool{},
		calls: make(chan chan struct{}),
	}
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		proceed := make(chan struct{})
		select {
		case h.calls <- proceed:
			<-proceed
			h.Model.Server.Config.Handler.ServeHTTP(w, r)
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(gate.Close)
	config := strings.Replace(h.Model.Config(), h.Model.URL, gate.URL, 1)
	h.check(os.WriteFile(filepath.Join(h.Home, ".config/astralis/astralis.config.json"), []byte(config), 0o600))
	return h
}

func (h *history) text(author string) string {
	h.serial++
	return fmt.Sprint(author, "-", h.serial)
}

func (h *history) anyFile() string { return historyFiles[h.rand.IntN(len(historyFiles))] }

func (h *history) saveAny() { h.save(h.anyFile(), !h.crashed) }

func (h *history) save(name string, sure bool) {
	text := h.text("user")
	h.Logf("save %s as %s", text, name)
	delete(h.owed, h.Read(name))
	h.check(os.MkdirAll(filepath.Join(h.Dir, "d"), 0o755))
	h.Write(name, text)
	h.owed[text] = true
	h.sure[name+text] = sure
}

// anyCall returns a line of the model's script. A command may end by waiting for the user.
func (h *history) anyCall() string {
	name := h.anyFile()
	text := h.text("agent")
	if h.rand.IntN(3) == 0 {
		return fmt.Sprintf(`call read {"path":%q} && call write {"path":%[1]q,"content":%q,"overwrite":true}`, name, text)
	}
	commands := []string{"mkdir -p d; printf " + text + " >" + name, "rm -f " + name, "rm -rf d", "mv a b"}
	command := commands[h.rand.IntN(len(commands))]
	if h.rand.IntN(2) == 0 {
		command += "; touch ~/waiting; while [ -e ~/waiting ]; do sleep 0.01; done"
	}
	return fmt.Sprintf(`call bash {"command":%q}`, command)
}

// task runs one with a few calls. The user may save a file between those, and
// while a command waits. It may be killed then too.
func (h *history) task() {
	var script string
	for range 1 + h.rand.IntN(3) {
		script += h.anyCall() + "\n"
	}
	h.Logf("task\n%s", script)
	h.Model.SetScript(script + "say done")
	cmd := h.command("run", "go on", "--mode", "unbound")
	h.check(cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	waiting := filepath.Join(h.Home, "waiting")
	for {
		select {
		case err := <-ended:
			h.check(err)
			return
		case proceed := <-h.calls:
			if h.rand.IntN(3) == 0 {
				h.saveAny()
			}
			close(proceed)
		case <-time.After(5 * time.Millisecond):
			if _, err := os.Stat(waiting); err != nil {
				continue
			}
			h.save(h.anyFile(), false)
			kill := h.rand.IntN(3) == 0
			if kill {
				h.Log("kill")
				h.crashed = true
				h.check(cmd.Process.Kill())
				<-ended
			}
			h.check(os.Remove(waiting))
			if kill {
				return
			}
		}
	}
}

// try runs a command that may fail, and returns whether it changed a file.
func (h *history) try(args ...string) bool {
	before := h.files()
	out, _ := h.command(args...).CombinedOutput()
	h.Logf("%s\n%s", args, out)
	return !maps.Equal(h.files(), before)
}

// undo checks that an undo takes away nothing that is surely the user's, and that a redo reverses it.
func (h *history) undo() {
	before := h.files()
	if !h.try("undo") {
		return
	}
	after := h.files()
	for name, text := range before {
		if h.sure[name+text] && after[name] != text {
			h.Fatalf("the undo took %s from %s", text, name)
		}
	}
	h.try("redo")
	if !maps.Equal(h.files(), before) {
		h.Fatalf("the redo gave %v, want %v", h.files(), before)
	}
	h.try("undo")
	if !maps.Equal(h.files(), after) {
		h.Fatalf("the same undo gave %v, want %v", h.files(), after)
	}
}

func (h *history) redo() { h.try("redo") }

// recoverAll forces an undo of each run, for as long as that brings up something new.
func (h *history) recoverAll() {
	var list []journal.Summary
	h.check(json.Unmarshal([]byte(h.run("runs", "--json")), &list))
	collect := func() {
		for _, text := range h.files() {
			delete(h.owed, text)
		}
	}
	collect()
	for _, run := range list {
		seen := map[string]bool{}
		for state := ""; !seen[state] && len(h.owed) > 0; state = fmt.Sprint(h.files()) {
			seen[state] = true
			h.try("undo", run.ID, "--force", "--path", "a", "--path", "b", "--path", "d/c")
			collect()
		}
	}
	if len(h.owed) > 0 {
		h.Fatalf("no command brings back %v", slices.Sorted(maps.Keys(h.owed)))
	}
}
