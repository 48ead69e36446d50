package coder

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/sandbox/proxy"
	"github.com/astralis-go/astralis/tool"
)

// A network is the way out for the commands of one task or conversation, and for fetch. Its proxy
// starts as network_ready.go says, and network_decide.go decides each host.
type network struct {
	coder *Coder
	life  context.Context
	end   context.CancelFunc
	gate  *proxy.Gate
	proxy func() (*proxy.Proxy, error)
	// warnOfPorts tells the user, once, of those that the proxy could not forward.
	warnOfPorts func()

	// startGettingReady returns a channel that is closed when that is done. It is nil if there is no shell.
	startGettingReady atomic.Pointer[func() <-chan struct{}]
	gettingReady      sync.Mutex
	// fetchAsks is held while fetch asks about a host, so that parallel sub-agents do not ask about the same one.
	fetchAsks sync.Mutex

	mu sync.Mutex
	// clients are the commands that are running, oldest first.
	clients []*client
	newest  *client // which may have ended, or not have begun
	answers
}

// newNetwork returns the network of the agent's present world. Close it before that.
func (c *Coder) newNetwork() *network {
	n := &network{coder: c, answers: newAnswers()}
	n.life, n.end = context.WithCancel(context.Background())
	n.gate = n.newGate(n.decide)
	n.proxy = sync.OnceValues(n.startProxy)
	return n
}

// newGate returns one that puts to decide each host that the user has not allowed.
func (n *network) newGate(decide func(context.Context, proxy.Request) error) *proxy.Gate {
	if n.coder.boxConfig.Network {
		return &proxy.Gate{Decide: func(context.Context, proxy.Request) error { return nil }}
	}
	return &proxy.Gate{Allowed: n.allowed, Decide: decide}
}

// close returns when nothing more is being done to the world.
func (n *network) close() {
	n.end()
	n.gettingReady.Lock()
	defer n.gettingReady.Unlock()
}

func (n *network) startProxy() (*proxy.Proxy, error) {
	c := n.coder
	p, err := proxy.Start(c.world, n.gate, n.report)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(n.life, p.Close)
	for _, host := range slices.Concat(n.allowed(), registryHosts(c.box)) {
		err = errors.Join(err, p.Forward(host))
	}
	n.warnOfPorts = sync.OnceFunc(func() {
		if err != nil {
			c.warn(err)
		}
	})
	return p, nil
}

// registryHosts returns those of the user's own registries.
func registryHosts(box *sandbox.Sandbox) (hosts []proxy.Host) {
	if box == nil {
		return nil
	}
	for _, address := range box.Registries() {
		if u, err := url.Parse(address); err == nil {
			hosts = append(hosts, parseHosts(u.Host)...)
		}
	}
	return hosts
}

// parseHosts leaves out any text that is not a host.
func parseHosts(texts ...string) (hosts []proxy.Host) {
	for _, text := range texts {
		if host, err := proxy.ParseHost(text); err == nil {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// serving returns a tool that waits for commands, as one that the network knows about.
func (n *network) serving(t tool.Tool) tool.Tool {
	n.expectCommands()
	wrapped := t
	wrapped.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		if err := n.askAgain(ctx); err != nil {
			return tool.Result{}, err
		}
		defer n.endCall()
		if _, sandboxed := n.coder.sandboxedArgs(t.Name, call.Args); t.Name == "bash" && !sandboxed {
			defer n.expectCommands() // it may download packages
		}
		return t.Run(ctx, call)
	}
	return wrapped
}

// endCall notes that any command which still runs is a job.
func (n *network) endCall() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.newest != nil {
		n.newest.foreground.Store(false)
	}
}

// connect sends a command through the proxy. Its error is that of ctx.
func (n *network) connect(ctx context.Context, launch *tool.Launch) error {
	if err := n.awaitReady(ctx); err != nil {
		return err
	}
	if n.isRepeated() {
		launch.Note("The run waited for an answer about a host, so this command was stopped, and has been run again from its start.")
	}
	if !n.needsProxy() {
		return nil
	}
	p, err := n.proxy()
	if err != nil {
		launch.Note(fmt.Sprintf("The command had no network: %v.", err))
		return nil
	}
	n.warnOfPorts()
	c := &client{Launch: launch}
	c.foreground.Store(true)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.newest = c
	launch.Command.Env = append(launch.Command.Env, p.Env()...)
	run := launch.Run
	launch.Run = func(ctx context.Context, command sandbox.Command) (sandbox.Exit, error) {
		defer n.enter(c)()
		return run(ctx, command)
	}
	return nil
}

// connectUnasking gives a hook the hosts that are allowed already. It is no client, so it can ask about no other.
func (n *network) connectUnasking(launch *tool.Launch) {
	if !n.needsProxy() {
		return
	}
	if p, err := n.proxy(); err == nil { // the model's own commands say why there is none
		launch.Command.Env = append(launch.Command.Env, p.Env()...)
	}
}

// needsProxy reports whether commands go through it. Those that share the host's network
// do so only to use a proxy of the user's whose password they must not see.
func (n *network) needsProxy() bool { return !n.coder.boxConfig.Network || proxyHasPassword() }

func proxyHasPassword() bool {
	return slices.ContainsFunc([]string{"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY"}, func(name string) bool {
		return strings.Contains(os.Getenv(name), "@")
	})
}

// enter counts a command among the clients, until leave is called.
func (n *network) enter(c *client) (leave func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.clients = append(n.clients, c)
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.clients = slices.DeleteFunc(n.clients, func(other *client) bool { return other == c })
	}
}

// running returns the clients, any of which may have made a connection.
func (n *network) running() []*client {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.clients)
}

// report tells the model of a connection that was not made.
func (n *network) report(err error) { tell(n.running(), noteOfFailure(err)) }

func noteOfFailure(err error) string {
	if _, refused := errors.AsType[*proxy.RefusedError](err); refused {
		return fmt.Sprintf("Network: %v.", err)
	}
	return fmt.Sprintf("Network: %v. The sandbox did not refuse it.", err)
}

// tell adds a note to the result of the command in the foreground or, with none, to those of all the jobs.
func tell(clients []*client, note string) {
	if i := slices.IndexFunc(clients, inForeground); i >= 0 {
		clients = clients[i : i+1]
	}
	for _, c := range clients {
		c.noteOnce(note)
	}
}

// A client is a command that has the proxy.
type client struct {
	*tool.Launch
	// foreground is true until the call that started the command returns.
	foreground atomic.Bool

	mu    sync.Mutex
	noted []string
}

func inForeground(c *client) bool { return c.foreground.Load() }

// maxNetworkNotes bounds those of one command, which may try any number of hosts.
const maxNetworkNotes = 10

func (c *client) noteOnce(note string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.noted) > maxNetworkNotes || slices.Contains(c.noted, note) {
		return
	}
	if len(c.noted) == maxNetworkNotes {
		note = "Network: more connections were not made."
	}
	c.noted = append(c.noted, note)
	c.Note(note)
}
