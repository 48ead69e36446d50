package sandbox

import (
	"fmt"
	"strings"
)

// seatbeltBase lets programs run and read. Of the system's services it allows
// only those that name users and take logs, and so not the keychain.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read* pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.logger")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.bsd.dirhelper"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

const seatbeltNetwork = `(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`

// seatbeltHide leaves metadata readable, or no path through the folder would resolve.
const seatbeltHide = "(deny file-read-data file-write* (subpath %[1]s))"

// seatbeltClauses are formats of a rule's path. An alias needs none.
var seatbeltClauses = map[access]string{
	readOnly: "(allow file-read-data (subpath %[1]s))\n(deny file-write* (subpath %[1]s))",
	writable: "(allow file-read-data file-write* (subpath %[1]s))",
	pinned:   "(deny file-write-unlink (literal %[1]s))",
	hidden:   seatbeltHide,
	scratch:  seatbeltHide,
	covered:  seatbeltHide,
}

// seatbeltArguments returns all of sandbox-exec's arguments up to the command.
// In a profile the last match decides, which suits the order of rules. Paths go
// in as parameters, so none needs quoting.
func seatbeltArguments(rules []rule, network bool) []string {
	var args []string
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	if network {
		profile.WriteString(seatbeltNetwork)
	}
	for _, r := range rules {
		if clauses, ok := seatbeltClauses[r.access]; ok {
			name := fmt.Sprintf("PATH%d", len(args))
			args = append(args, "-D"+name+"="+r.path)
			fmt.Fprintf(&profile, clauses+"\n", `(param "`+name+`")`)
		}
	}
	return append(args, "-p", profile.String(), "--")
}
