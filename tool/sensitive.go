package tool

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/sys/walk"
)

// IsSecret reports whether a file's name marks it as holding secrets: a .env
// file (but not a template such as .env.example), a private key, or a store of
// credentials. It suits [PathRule.AskFirst].
func IsSecret(file string) bool {
	folder, name := path.Split(strings.ToLower(file))
	extension := path.Ext(name)
	switch extension {
	case ".example", ".sample", ".template", ".dist", ".pub":
		return false
	case ".env", ".envrc", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore",
		".netrc", ".npmrc", ".pgpass", ".pypirc", ".git-credentials":
		return true
	}
	for _, prefix := range []string{".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
		if strings.HasPrefix(name, prefix) {
			return !strings.HasSuffix(name, "example") && !strings.HasSuffix(name, "sample")
		}
	}
	for _, suffix := range []string{"_key", "-key", "_rsa", "_ecdsa", "_ed25519"} {
		if extension == "" && strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return path.Base(folder) == ".ssh" || path.Base(folder) == ".aws" && name == "credentials"
}

// protects reports whether a path that the rule judges is read-only to tools.
func (r *PathRule) protects(name string) bool {
	if !filepath.IsAbs(name) {
		return isProtected(r.Root, name)
	}
	for _, target := range protectedTargets(r.Root) {
		if realpath.Within(foldName(name), foldName(target)) {
			return true
		}
	}
	return isProtected("/", name[1:])
}

// isProtected reports whether a path in root has a protected name in it, or lies
// where such a name in one of its folders points.
func isProtected(root, name string) bool {
	full := foldName(filepath.Join(root, name))
	folder := root
	for part := range strings.SplitSeq(name, "/") {
		if slices.Contains(dirs.ProtectedNames(), foldName(part)) {
			return true
		}
		for _, target := range protectedTargets(folder) {
			if realpath.Within(target, root) && realpath.Within(full, foldName(target)) {
				return true
			}
		}
		folder = filepath.Join(folder, part)
	}
	return false
}

// protectedTargets returns where a folder's protected names lead, even if
// nothing is there yet.
func protectedTargets(folder string) (targets []string) {
	if git := walk.GitDir(folder); git != "" {
		targets = []string{realpath.Of(git), realpath.Of(git + "/hooks"), realpath.Of(git + "/config")}
	}
	for _, name := range dirs.ProtectedNames() {
		targets = append(targets, realpath.Of(filepath.Join(folder, name)))
	}
	return targets
}

// foldName spells a name as file systems that ignore case and invisible
// characters compare it.
func foldName(name string) string {
	return strings.Map(func(c rune) rune {
		if c > unicode.MaxASCII && unicode.Is(unicode.Cf, c) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(c))
	}, name)
}
