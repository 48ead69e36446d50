package sandbox

import "strings"

const installBubblewrap = "install bubblewrap 0.8 or later (apt install bubblewrap, dnf install bubblewrap, pacman -S bubblewrap)"

// sharedMemoryBytes is the size of a command's /dev/shm: 1 GiB.
const sharedMemoryBytes = "1073741824"

// bubblewrapArguments returns all of bwrap's arguments up to the command. With network, the
// command stays in the one that bwrap is started in.
//
// Package process does the work of --new-session and --die-with-parent. It puts
// bwrap in a session with no terminal, and kills the sandbox's first process,
// which takes the others with it, after seeing whether any were left.
func bubblewrapArguments(rules []rule, network bool) []string {
	args := strings.Fields(`--unshare-user --unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try
		--disable-userns --cap-drop ALL --ro-bind / / --dev /dev --proc /proc`)
	// Root needs no capability to change the kernel's settings, and bwrap leaves them open.
	args = append(args, "--ro-bind", "/proc/sys", "/proc/sys")
	// Both /dev and /dev/shm are in memory, which a command must not fill.
	args = append(args, "--size", sharedMemoryBytes, "--tmpfs", "/dev/shm")
	if !network {
		args = append(args, "--unshare-net")
	}
	last := []string{"--remount-ro", "/dev"}
	for _, r := range rules {
		switch r.access {
		case readOnly, replaced:
			args = append(args, "--ro-bind-try", r.source(), r.path)
		case writable, pinned:
			args = append(args, "--bind-try", r.source(), r.path)
		case scratch:
			args = append(args, "--tmpfs", r.path)
		case lasting:
			args = append(args, "--bind", r.target, r.path)
		case hidden:
			args = append(args, "--tmpfs", r.path)
			last = append(last, "--remount-ro", r.path) // once the mount points inside exist
		case covered:
			args = append(args, "--ro-bind", "/dev/null", r.path)
		case alias:
			args = append(args, "--symlink", r.target, r.path)
		}
	}
	return append(append(args, last...), "--")
}

// remedy says what to do about a sandbox that failed to start with this message. Bubblewrap
// and sandbox-exec give their reasons only as text.
func remedy(message string) string {
	mentions := func(text string) bool { return strings.Contains(strings.ToLower(message), text) }
	switch {
	case mentions("sandbox-exec"), mentions("sandbox_apply"):
		return "macOS does not nest sandboxes, so run this outside any other"
	case mentions("unknown option"), mentions("fork/exec"):
		return installBubblewrap
	case mentions("uid map"), mentions("rtm_newaddr"):
		return "AppArmor keeps user namespaces from bwrap (Ubuntu 23.10 and later): load its bwrap-userns-restrict profile, " +
			"or run sysctl kernel.apparmor_restrict_unprivileged_userns=0"
	case mentions("namespace"), mentions("mount proc"), mentions("not permitted"):
		return "allow unprivileged user namespaces (sysctl kernel.unprivileged_userns_clone=1 user.max_user_namespaces=15000); " +
			"a Docker container needs --security-opt with seccomp=unconfined, apparmor=unconfined and systempaths=unconfined"
	}
	return "check the sandbox's extra paths, and that `bwrap --unshare-all --ro-bind / / true` works"
}
