package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// toolchainCredentials are patterns, from the top of a toolchain's folder, for what
// may hold a token or an address with a password, and that no build needs.
const toolchainCredentials = `.npmrc etc/npmrc versions/*/etc/npmrc versions/node/*/etc/npmrc installs/*/*/etc/npmrc
	node-versions/*/installation/etc/npmrc pip.conf */pip.conf versions/*/pip.conf versions/*/envs/*/pip.conf
	installs/*/*/pip.conf .condarc cache/vcs db/*/FETCH_HEAD index/*/.git/FETCH_HEAD`

// credentialRules hides the credentials in toolchains' folders. The system's own
// folders are passed over, as their settings are meant for every user.
func (s *Sandbox) credentialRules(toolchains []string) (rules []rule) {
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(toolchains))) {
		onlyPrograms := slices.Contains([]string{"bin", "shims"}, filepath.Base(dir)) // and too many to look into
		if onlyPrograms || !isDir(dir) || !s.trusted(dir) || realpath.Within(realpath.Of(dir), "/usr", "/bin", "/sbin") {
			continue
		}
		for pattern := range strings.FieldsSeq(toolchainCredentials) {
			names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are well formed
			for _, name := range names {
				path := realpath.Of(filepath.Join(dir, name))
				switch {
				case !s.trusted(path):
				case isDir(path):
					rules = append(rules, rule{path: path, access: hidden})
				default:
					rules = append(rules, rule{path: path, access: covered})
				}
			}
		}
	}
	return rules
}
