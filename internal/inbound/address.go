package inbound

import (
	"net/netip"
	"strings"
)

// Block returns the addresses that count as one client against a limit: one IPv6 customer has a whole /64.
func Block(from netip.Addr) netip.Prefix {
	from = from.Unmap()
	block, _ := from.Prefix(min(from.BitLen(), 64))
	return block
}

// IsLoopback reports whether a host, without its port, can only mean this machine.
func IsLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || address.IsLoopback()
}
