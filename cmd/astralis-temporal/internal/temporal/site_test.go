package temporal_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/astralis-go/astralis/cmd/astralis-temporal/internal/temporal"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/dev/clitest"
	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/front/cli"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/journal"
)

func TestMain(m *testing.M) {
	clitest.Main(m, func(args []string) int { return cli.MainWith(args, temporal.Driver()) })
}

// startServer returns the address of a development server that lasts as long as the test.
func startServer(t *testing.T) string {
	need.Program(t, "temporal") // temporalio-cli, from conda-forge
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := free.Addr().String()
	must(t, free.Close())
	_, port, _ := net.SplitHostPort(address)
	home := t.TempDir()
	start(t, home, clitest.Env(home), "temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port,
		"--dynamic-config-value", "history.transferProcessorMaxPollRPS=1000")
	namespaces, err := client.NewNamespaceClient(client.Options{HostPort: address})
	must(t, err)
	defer namespaces.Close()
	eventually(t, "the server", func() bool {
		_, err := namespaces.Describe(t.Context(), "default")
		return err == nil
	})
	return address
}

// A process is one that a test has started, and that ends with the test.
type process struct {
	*exec.Cmd
	stdout, stderr output
}

// An output can be read while it is written.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(text)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func start(t *testing.T, dir string, env []string, name string, args ...string) *process {
	t.Helper()
	ctx, kill := context.WithTimeout(context.Background(), 5*time.Minute)
	p := &process{Cmd: exec.CommandContext(ctx, name, args...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = dir, env, &p.stdout, &p.stderr
	must(t, p.Start())
	t.Cleanup(func() {
		kill()
		if p.wait(); strings.Contains(p.stderr.String(), "DATA RACE") {
			t.Fail() // one that is killed has no status to say so with
		}
		if t.Failed() && name == "astralis" {
			t.Logf("%q said:\n%s", args, &p.stderr)
		}
	})
	return p
}

func (p *process) wait() (status int) {
	_ = p.Wait() // perhaps again
	return p.ProcessState.ExitCode()
}

// exits requires a status, and that stderr has each of the parts.
func (p *process) exits(t *testing.T, status int, parts ...string) (stdout string) {
	t.Helper()
	if got := p.wait(); got != status {
		t.Fatalf("%q: status %d, want %d\n%s", p.Args[1:], got, status, &p.stdout)
	}
	for _, part := range parts {
		if !strings.Contains(p.stderr.String(), part) {
			t.Fatalf("%q did not say %q", p.Args[1:], part)
		}
	}
	return p.stdout.String()
}

// says waits for each of the parts to be on stderr.
func (p *process) says(t *testing.T, parts ...string) *process {
	t.Helper()
	for _, part := range parts {
		eventually(t, strconv.Quote(part), func() bool { return strings.Contains(p.stderr.String(), part) })
	}
	return p
}

// stop ends a worker as a deployment does.
func (p *process) stop(t *testing.T) {
	t.Helper()
	p.says(t, "serves the queue").signal(t, syscall.SIGTERM)
	p.exits(t, 0)
}

func (p *process) signal(t *testing.T, s syscall.Signal) { must(t, p.Process.Signal(s)) }

// freeze returns once the process stands still. Sending the signal is not enough:
// on a busy machine, its other threads go on until one of them has taken it.
func (p *process) freeze(t *testing.T) {
	t.Helper()
	p.signal(t, syscall.SIGSTOP)
	_, err := syscall.Wait4(p.Process.Pid, nil, syscall.WUNTRACED, nil)
	must(t, err)
}

// impatient is for a run that waits for a worker's silence to be noticed. On a busy
// machine one that lives may then be taken for dead too, so the test must allow for that.
const impatient = "--worker-timeout=4"

// A site is a folder with workers, a model and a queue of its own.
type site struct {
	*testing.T
	dir, workflow string
	env           []string
	model         *clitest.Model
	// store and temporal are flags.
	store, temporal []string
}

func newSite(t *testing.T, address, script string) *site {
	s := &site{T: t, dir: t.TempDir(), model: clitest.NewModel(script), temporal: []string{"--temporal", address, "--task-queue", t.Name()}}
	t.Cleanup(func() { s.model.CloseClientConnections(); s.model.Close() })
	s.env = append(clitest.Env(s.dir), "TMPDIR="+s.dir)
	must(t, s.model.Use(s.dir))
	var err error
	s.workflow, err = filepath.Abs("testdata/workflow.go")
	must(t, err)
	return s
}

func (s *site) astralis(args ...string) *process {
	return start(s.T, s.dir, s.env, "astralis", slices.Concat(args[:1], s.store, args[1:])...)
}

func (s *site) remotely(args ...string) *process { return s.astralis(append(args, s.temporal...)...) }

func (s *site) worker(flags ...string) *process {
	return s.remotely(append([]string{"worker", s.workflow}, flags...)...)
}

func (s *site) run(input string, flags ...string) *process {
	return s.remotely(append([]string{"run", s.workflow, "--input", input}, flags...)...)
}

// hold keeps the model from hearing of the tickets from first on, until letGo. Held
// counts the calls that are waiting.
func (s *site) hold(first int) (held *atomic.Int64, letGo func()) {
	held, open, ticket := new(atomic.Int64), make(chan struct{}), regexp.MustCompile(`ticket-(\d+)`)
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if match := ticket.FindSubmatch(body); match != nil {
			if n, _ := strconv.Atoi(string(match[1])); n >= first {
				held.Add(1)
				defer held.Add(-1)
				select {
				case <-open:
				case <-r.Context().Done():
					return
				}
			}
		}
		s.model.Server.Config.Handler.ServeHTTP(w, r)
	}))
	s.Cleanup(func() { gate.CloseClientConnections(); gate.Close() })
	s.configure(s.model.URL, gate.URL)
	return held, func() { close(open) }
}

// configure gives later commands the usual config, with one replacement.
func (s *site) configure(old, with string) {
	config := strings.Replace(s.model.Config(), old, with, 1)
	must(s.T, os.WriteFile(filepath.Join(s.dir, ".config/astralis/astralis.config.json"), []byte(config), 0o600))
}

// version has later commands use a copy of the workflow, whose prompts have the word in place of "ticket".
func (s *site) version(word string) {
	text, err := os.ReadFile("testdata/workflow.go")
	must(s.T, err)
	s.workflow = filepath.Join(s.dir, "workflow.go")
	must(s.T, os.WriteFile(s.workflow, bytes.ReplaceAll(text, []byte("ticket"), []byte(word)), 0o600))
}

// kill ends a worker, and tells Temporal at once what it would find out after the timeout.
func (s *site) kill(worker *process) {
	worker.signal(s.T, syscall.SIGKILL)
	worker.wait()
	c, err := client.Dial(client.Options{HostPort: s.temporal[1]})
	must(s.T, err)
	defer c.Close()
	runs := shared.Folder(filepath.Join(s.dir, ".astralis/runs"))
	ids, err := runs.Folders(s.Context())
	must(s.T, err)
	must(s.T, shared.InFolder(string(runs)).Fetch(s.Context(), ids[0]))
	for key := range cluster.OpenBatches(s.journal()) {
		ids = append(ids, ids[0]+"/"+key)
	}
	// Whatever is missed here only takes longer.
	for _, id := range ids {
		about, err := c.DescribeWorkflow(s.Context(), id, "")
		if err != nil {
			continue
		}
		for _, work := range about.RawResponse.GetPendingActivities() {
			if strings.HasPrefix(work.GetLastWorkerIdentity(), fmt.Sprint(worker.Process.Pid, "@")) {
				_ = c.CompleteActivityByID(s.Context(), "default", id, "", work.GetActivityId(), nil, errors.New("its worker has died"))
			}
		}
	}
}

// leaders counts those that have taken up a run.
func (s *site) leaders() (n int) {
	segments, _ := filepath.Glob(filepath.Join(s.dir, ".astralis/runs/*/segments/0*"))
	for _, path := range segments {
		if text, _ := os.ReadFile(path); bytes.HasPrefix(text, []byte("claim ")) {
			n++
		}
	}
	return n
}

// journal returns that of the first run in the usual folder, or an empty one.
func (s *site) journal() *journal.Run {
	if paths, _ := filepath.Glob(journal.PathOf(filepath.Join(s.dir, ".astralis/runs"), "*")); len(paths) > 0 {
		if run, err := journal.Load(paths[0]); err == nil {
			return run
		}
	}
	return new(journal.Run)
}

func (s *site) awaitCalls(n int) {
	eventually(s.T, fmt.Sprint(n, " model calls"), func() bool { return len(s.model.Requests()) >= n })
}

// sent returns the items that have had their effect, in order, once for each time.
func (s *site) sent() (items []int) {
	text, _ := os.ReadFile(filepath.Join(s.dir, "sent"))
	for word := range strings.FieldsSeq(string(text)) {
		n, _ := strconv.Atoi(word)
		items = append(items, n)
	}
	slices.Sort(items)
	return items
}

// release lets the items that hold, fail or exit go through.
func (s *site) release() { must(s.T, os.WriteFile(filepath.Join(s.dir, "go"), nil, 0o600)) }

// likeLocal requires that a run, which printed output, is no different from a local one, and replays.
func (s *site) likeLocal(run, input, output string) {
	s.Helper()
	s.model.SetScript("echo")
	local := filepath.Join(s.dir, "local")
	equal(s.T, output, s.astralis("run", s.workflow, "--input", input, "--runs-dir", local).exits(s.T, 0))
	paths, _ := filepath.Glob(journal.PathOf(local, "*"))
	s.astralis("diff", run, paths[0]).exits(s.T, 0)
	equal(s.T, s.astralis("replay", run).exits(s.T, 0), output)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	if !clitest.Eventually(done) {
		t.Fatalf("waited in vain for %s", what)
	}
}
