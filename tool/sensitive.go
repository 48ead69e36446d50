package tool

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/sys/walk"
	"github.com/astralis-go/astralis/sandbox"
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

// protectedNames are read-only to tools, since a change there would run code
// later or rewrite the record.
func protectedNames() []string { return sandbox.ProtectedNames() }

// protects reports whether a path that the rule judges is read-only to tools.
func (r *PathRule) protects(name string) bool {
	if !filepath.IsAbs(name) {
		return isProtected(r.Root, name)
	}
	for _, target := range protectedTargets(r.Root) {
		if isAtOrBeneath(foldName(name), foldName(target)) {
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
		if slices.Contains(protectedNames(), foldName(part)) {
			return true
		}
		for _, target := range protectedTargets(folder) {
			_, local := within(root, target)
			if _, inside := within(foldName(target), full); local && inside {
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
	var names []string
	if git := walk.GitDir(folder); git != "" {
		names = []string{git, filepath.Join(git, "hooks"), filepath.Join(git, "config")}
	}
	for _, name := range protectedNames() {
		names = append(names, filepath.Join(folder, name))
	}
	for _, name := range names {
		if link, err := os.Readlink(name); err == nil && filepath.IsAbs(link) {
			name = link
		} else if err == nil {
			name = filepath.Dir(name) + "/" + link
		}
		if target, err := resolveLinks(name); err == nil {
			targets = append(targets, target)
		}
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
