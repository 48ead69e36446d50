package proxy

import (
	"net/netip"
	"slices"
)

// reserved are the ranges that are not on the internet, besides those that package netip knows.
var reserved = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),        // this network
	netip.MustParsePrefix("100.64.0.0/10"),    // behind a carrier's NAT, or in a VPN
	netip.MustParsePrefix("168.63.129.16/32"), // Azure's services for a virtual machine
	netip.MustParsePrefix("192.0.0.0/24"),     // for protocols
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("64:ff9b:1::/48"), // a site's own NAT64
	netip.MustParsePrefix("2001::/32"),      // Teredo
	netip.MustParsePrefix("fec0::/10"),      // site-local
}

// carriers are the ranges of IPv6 addresses in which an IPv4 address follows the prefix.
var carriers = []netip.Prefix{
	netip.MustParsePrefix("::/96"),
	netip.MustParsePrefix("::ffff:0:0/96"),
	netip.MustParsePrefix("::ffff:0:0:0/96"),
	netip.MustParsePrefix("64:ff9b::/96"), // NAT64
	netip.MustParsePrefix("2002::/16"),    // 6to4
}

// IsPrivate reports whether an address may lead to this machine or its own network: it is private,
// loopback, link-local, unspecified, multicast or behind a carrier's NAT, or an IPv6 form of one that is.
func IsPrivate(address netip.Addr) bool {
	address = address.WithZone("")
	for _, carrier := range carriers {
		if carrier.Contains(address) {
			carried := address.AsSlice()[carrier.Bits()/8:]
			return IsPrivate(netip.AddrFrom4([4]byte(carried)))
		}
	}
	isReserved := slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(address) })
	return isReserved || address.IsPrivate() || !address.IsGlobalUnicast()
}
