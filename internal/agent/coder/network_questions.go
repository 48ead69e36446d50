package coder

import (
	"context"
	"fmt"
	"slices"
	"strings"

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

// publicRegistries are the usual ones. Each has the hosts that one download needs, which are asked about together.
var publicRegistries = [][]string{
	{"registry.npmjs.org"},
	{"registry.yarnpkg.com"},
	{"pypi.org", "files.pythonhosted.org"},
	{"index.crates.io", "static.crates.io"},
	{"proxy.golang.org", "sum.golang.org"},
	{"repo.maven.apache.org"},
	{"plugins.gradle.org", "plugins-artifacts.gradle.org"},
	{"rubygems.org", "index.rubygems.org"},
}

// question returns what to ask about a request, with no details yet. Who names those that a yes lets through.
func (n *network) question(ctx context.Context, request proxy.Request, who string) journal.Question {
	var rules, phrases []string
	add := func(phrase string, hosts ...proxy.Host) {
		phrases = append(phrases, phrase)
		for _, host := range hosts {
			if !slices.Contains(rules, host.String()) {
				rules = append(rules, host.String())
			}
		}
	}
	host := request.Host
	switch {
	case request.Of != "":
		add(request.Of+" at "+describeAddress(host), host)
	case host.Addr().IsValid():
		add(describeAddress(host), host)
	default:
		for _, rule := range rulesFor(host) {
			if address, needed := n.privateAddress(ctx, proxy.Host{Name: rule.Name, Port: host.Port}); needed {
				add(rule.Name+" at "+describeAddress(address), rule, address)
			} else {
				add(rule.String(), rule)
			}
		}
	}
	return journal.Question{
		Name:     hostStep + strings.Join(rules, " "),
		Question: fmt.Sprintf("Let %s connect to %s? They could send it anything that they can read.", who, strings.Join(phrases, " and ")),
	}
}

// commandsOf lists those of the clients, newest first.
func commandsOf(clients []*client) string {
	var commands []string
	for _, c := range slices.Backward(clients) {
		commands = append(commands, clip.Line(c.Args.Command, 200))
	}
	return strings.Join(commands, "\n")
}

// rulesFor returns those that a yes to a name would add. One on the web's ports is asked about as a whole.
func rulesFor(host proxy.Host) []proxy.Host {
	if host.Port != 80 && host.Port != 443 {
		return []proxy.Host{host}
	}
	if registry := publicRegistry(host.Name); registry != nil {
		return parseHosts(registry...)
	}
	return []proxy.Host{{Name: host.Name}}
}

// publicRegistry returns the hosts of the one that has this name among them, or nil.
func publicRegistry(name string) []string {
	for _, names := range publicRegistries {
		if slices.Contains(names, name) {
			return names
		}
	}
	return nil
}

// privateAddress returns the one that a registry would need, so that one question covers both. No
// other name is looked up before it is allowed, since a command could have put data in it.
func (n *network) privateAddress(ctx context.Context, host proxy.Host) (address proxy.Host, needed bool) {
	isUsers := slices.ContainsFunc(registryHosts(n.coder.box), func(own proxy.Host) bool { return own.Name == host.Name })
	if !isUsers && publicRegistry(host.Name) == nil {
		return proxy.Host{}, false
	}
	return n.gate.PrivateAddress(ctx, host)
}

// describeAddress returns an address, with where it leads if that is not the internet.
func describeAddress(host proxy.Host) string {
	switch address := host.Addr(); {
	case address.IsLoopback(), address.IsUnspecified():
		return host.String() + " (on this machine, outside the sandbox)"
	case address.IsLinkLocalUnicast():
		return host.String() + " (a link-local address, where a cloud may hand out credentials)"
	case proxy.IsPrivate(address):
		return host.String() + " (a private address on your own network)"
	}
	return host.String()
}
