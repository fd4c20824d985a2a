package types

import (
	"encoding/binary"
	"net/netip"
	"strconv"
	"strings"
)

// parseInet takes the numeric addresses that Java does. It never looks up a host name.
func parseInet(text string) ([]byte, bool) {
	if !strings.Contains(text, ":") {
		return parseIPv4(text)
	}
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	addr, err := netip.ParseAddr(text)
	return addr.Unmap().AsSlice(), err == nil
}

// parseIPv4 takes one to four decimal numbers, of which the last fills the bytes that remain.
func parseIPv4(text string) ([]byte, bool) {
	const maxLength = len("255.255.255.255")
	parts := strings.SplitN(text, ".", 4)
	var v []byte
	for i, part := range parts {
		size := 1
		if i == len(parts)-1 {
			size = 4 - i
		}
		n, err := strconv.ParseUint(part, 10, 8*size)
		if err != nil {
			return nil, false
		}
		v = appendLowBytes(v, n, size)
	}
	return v, len(text) <= maxLength
}

// formatInet writes an address as Java does, which never shortens a run of zeros.
func formatInet(v []byte) string {
	addr, _ := netip.AddrFromSlice(v)
	if addr = addr.Unmap(); !addr.Is6() {
		return addr.String()
	}
	groups := make([]string, 8)
	for i := range groups {
		groups[i] = strconv.FormatUint(uint64(binary.BigEndian.Uint16(v[2*i:])), 16)
	}
	return strings.Join(groups, ":")
}
