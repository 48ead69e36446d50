package coder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/sandbox/proxy"
)

// A question about hosts is an approve step under the call that is waiting for a command.
// Its name is hostStep and then the hosts, from which a resume knows what was answered.
const hostStep = "allow-host "

// HostsAsked returns the hosts that a yes to a question would allow, if it is about any.
func HostsAsked(q journal.Question) []string {
	hosts, ok := strings.CutPrefix(q.Name, hostStep)
	if !ok || q.Tool != "" {
		return nil
	}
	return strings.Fields(hosts)
}

// hostFlags returns the flags that allow the hosts.
func hostFlags(hosts []string) (flags []string) {
	for _, host := range hosts {
		flags = append(flags, "--allow-host", host)
	}
	return flags
}

// registries are the groups of hosts that one download needs, and that are asked about together.
var registries = [][]string{
	{"pypi.org", "files.pythonhosted.org"},
	{"index.crates.io", "static.crates.io"},
	{"proxy.golang.org", "sum.golang.org"},
	{"plugins.gradle.org", "plugins-artifacts.gradle.org"},
	{"rubygems.org", "index.rubygems.org"},
}

// hostQuestion returns what to ask about a request, which one of the clients has made.
func hostQuestion(request proxy.Request, clients []*client) journal.Question {
	hosts := hostsToAsk(request.Host)
	q := journal.Question{Name: hostStep + strings.Join(hosts, " ")}
	address := request.Host.Addr()
	switch {
	case request.Of != "":
		q.Question = fmt.Sprintf("%s is at %s, %s. Let commands connect to that address?", request.Of, request.Host, placeOf(request.Host))
	case address.IsValid() && proxy.IsPrivate(address):
		q.Question = fmt.Sprintf("Let commands connect to %s, %s?", request.Host, placeOf(request.Host))
	default:
		q.Question = fmt.Sprintf("Let commands connect to %s?", strings.Join(hosts, " and "))
	}
	q.Question += " They could send it anything that they can read."
	var commands []string
	for _, c := range slices.Backward(clients) {
		commands = append(commands, clip.Line(c.Args.Command, 200))
	}
	q.Details = strings.Join(commands, "\n")
	return q
}

// hostsToAsk returns the rules that a yes would add. A name on the web's ports is asked about as a whole.
func hostsToAsk(host proxy.Host) []string {
	if host.Addr().IsValid() || host.Port != 80 && host.Port != 443 {
		return []string{host.String()}
	}
	for _, group := range registries {
		if slices.Contains(group, host.Name) {
			return group
		}
	}
	return []string{host.Name}
}

// placeOf says where a private address leads.
func placeOf(host proxy.Host) string {
	switch address := host.Addr(); {
	case address.IsLoopback(), address.IsUnspecified():
		return "which is on this machine, outside the sandbox"
	case address.IsLinkLocalUnicast():
		return "a link-local address, where a cloud hands out its credentials"
	}
	return "a private address on your own network"
}

// The reasons for a refusal, as a model is told them.
var (
	errNobodyToAsk = errors.New("it needs a yes, and there is nobody to ask. Do the rest of the task, and say at the end that it needs --allow-host")
	errNotAsked    = errors.New("the command gave up before the user could be asked, which is done only while you wait for a command")
	errNoAnswer    = errors.New("the question about it was not answered")
)

// decide holds a connection until there is an answer about its host. Ctx ends if its client leaves.
func (n *network) decide(ctx context.Context, request proxy.Request) error {
	clients := n.running()
	if len(clients) == 0 {
		return errNotAsked
	}
	if n.isUnattended() && !slices.ContainsFunc(clients, inForeground) {
		go n.await(n.life, request, clients) //nolint:errcheck // it only puts the refusal on record
		return errNobodyToAsk
	}
	return n.await(ctx, request, clients)
}

// await returns the answer about a request, and has a call ask for it unless another connection's does first.
func (n *network) await(ctx context.Context, request proxy.Request, clients []*client) error {
	ask := func(callCtx context.Context) error { return n.askAbout(callCtx, ctx, request, clients) }
	for {
		answered := n.nextAnswer()
		if known, refusal := n.verdict(request.Host); known {
			return refusal
		}
		if ctx.Err() != nil {
			return errNotAsked
		}
		wait, cancel := context.WithCancel(ctx)
		stop := context.AfterFunc(answered, cancel)
		failed := clients[0].InCall(wait, ask) != nil && wait.Err() == nil
		stop()
		cancel()
		if failed {
			return errNoAnswer
		}
	}
}

// askAbout puts the question about a request, unless it is answered already or its connection has ended.
func (n *network) askAbout(ctx, connection context.Context, request proxy.Request, clients []*client) error {
	if known, _ := n.verdict(request.Host); known || connection.Err() != nil {
		return nil
	}
	q := hostQuestion(request, clients)
	decision, err := approve(ctx, q)
	if err != nil {
		return err
	}
	n.learn(q, decision)
	// If the command has ended meanwhile, its result is made before the proxy can report.
	if refusal := refusalOf(decision); refusal != nil {
		tell(clients, noteOfFailure(&proxy.RefusedError{Request: request, Reason: refusal}))
	} else if connection.Err() != nil {
		tell(clients, fmt.Sprintf("Network: %s is allowed, but a connection gave up while the user was asked. If the command failed, run it again.", request.Host))
	}
	return nil
}

// approve asks a question as a step, to which a no is an answer like any other.
func approve(ctx context.Context, q journal.Question) (astralis.Decision, error) {
	decision, err := astralis.Approve(ctx, q.Name, q.Question, q.Details)
	if no, ok := errors.AsType[*astralis.ApprovalRejectedError](err); ok {
		return astralis.Decision{Note: no.Note, Approver: no.Approver}, nil
	}
	return decision, err
}

// refusalOf returns nil for a yes.
func refusalOf(d astralis.Decision) error {
	switch {
	case d.Approved:
		return nil
	case d.Approver == Nobody:
		return errNobodyToAsk
	case d.Note != "":
		return fmt.Errorf("the user said no, with the note %q. Do not try another way to it", d.Note)
	}
	return errors.New("the user said no. Do not try another way to it")
}
