package proxy

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Host is a name or an IP address, with a port. As a rule, one with no port stands for every port.
type Host struct {
	// Name is in lower case with no final dot, or is an address in its shortest form.
	Name string
	Port uint16
}

// hostName matches a name whose last part starts with a letter. Some resolvers would read
// any other, such as 0x7f.1, as an address.
var hostName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-zA-Z0-9_][a-zA-Z0-9_-]*\.)*[a-zA-Z][a-zA-Z0-9_-]*\.?$`)
})

const maxNameBytes = 254

// ParseHost reads HOST or HOST:PORT. An IPv6 address needs brackets if it has a port.
func ParseHost(text string) (Host, error) {
	var host Host
	name, port, err := net.SplitHostPort(text)
	if err != nil {
		name = text
	} else {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return Host{}, notAHost(text)
		}
		host.Port = uint16(number)
	}
	address, err := netip.ParseAddr(strings.Trim(name, "[]"))
	switch {
	case err == nil && address.Zone() == "":
		host.Name = address.Unmap().String()
	case len(name) <= maxNameBytes && hostName().MatchString(name):
		host.Name = strings.ToLower(strings.TrimSuffix(name, "."))
	default:
		return Host{}, notAHost(text)
	}
	return host, nil
}

func notAHost(text string) error {
	return fmt.Errorf("%.300q is not a host: give a name or an address, and a port if you like, as in example.com or 127.0.0.1:4873", text)
}

// String returns the text that [ParseHost] reads.
func (h Host) String() string {
	if h.Port == 0 {
		return h.Name
	}
	return net.JoinHostPort(h.Name, strconv.Itoa(int(h.Port)))
}

// In reports whether one of the rules covers h. A name does not cover the names under it.
func (h Host) In(rules ...Host) bool {
	return slices.Contains(rules, h) || slices.Contains(rules, Host{Name: h.Name})
}

// Addr returns the address that h is, which is not valid if h is a name.
func (h Host) Addr() netip.Addr {
	address, _ := netip.ParseAddr(h.Name)
	return address
}
