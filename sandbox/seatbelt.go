package sandbox

import (
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// seatbeltBase lets programs run and read. Of the system's services it allows
// only those that name users, take logs and watch files, and so not the keychain.
//
//   - Java asks for the CPU's grade in a way that counts as a write.
//   - The extension marks the terminals that the sandbox's own processes have opened.
//   - "localhost" does not match the address that a dual-stack socket binds to.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read* pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow signal process-info* (target same-sandbox))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(deny file-read-data (regex #"^/dev/ttys[0-9]+$"))
(allow file-read-data file-write* file-ioctl (literal "/dev/ptmx")
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.logger")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.PowerManagement.control") (global-name "com.apple.FSEvents"))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind (local ip "*:*"))
(allow network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

const seatbeltNetwork = `(allow system-socket)
(allow network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`

// seatbeltHide leaves metadata readable, or no path through the folder would resolve.
const seatbeltHide = `(deny file-read-data file-write* (subpath %[1]s))
(deny network-outbound (remote unix-socket (subpath %[1]s)))`

// seatbeltOpen lets a command use Unix sockets wherever it may write.
const seatbeltOpen = `(allow file-read-data file-write* (subpath %[1]s))
(allow network-bind network-inbound (local unix-socket (subpath %[1]s)))
(allow network-outbound (remote unix-socket (subpath %[1]s)))`

// userFolders holds each user's temporary folder, T, which mktemp uses whatever TMPDIR says.
const userFolders = "/private/var/folders"

// seatbeltMktemp opens the names that a bare mktemp picks. The folder can't be listed, so those of
// other programs can't be found. The cache of xcrun, which starts git and cc, is only read.
const seatbeltMktemp = `(allow file-read-data file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/tmp\.[A-Za-z0-9]+(/|$)"))
(allow file-read-data (regex #"^/private/var/folders/[^/]+/[^/]+/T/xcrun_db$"))
`

// seatbeltClauses are formats of a rule's path. An alias needs none.
var seatbeltClauses = map[access]string{
	readOnly: "(allow file-read-data (subpath %[1]s))\n(deny file-write* (subpath %[1]s))",
	writable: seatbeltOpen,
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
		if r.path == userFolders || r.access == scratch && realpath.Within(r.path, userFolders) {
			profile.WriteString(seatbeltMktemp)
		}
	}
	return append(args, "-p", profile.String(), "--")
}

// withSeatbeltOptions adds to an environment what Java needs under Seatbelt. It reads neither
// TMPDIR nor HOME, and reaches the loopback by an IPv6 address that no rule can name.
func withSeatbeltOptions(env []string) []string {
	values := map[string]string{}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	options := fmt.Sprintf(`-Djava.io.tmpdir="%s" -Duser.home="%s" -Djava.net.preferIPv4Stack=true %s`,
		values["TMPDIR"], values["HOME"], values["JAVA_TOOL_OPTIONS"])
	return append(env, "JAVA_TOOL_OPTIONS="+strings.TrimSpace(options))
}
