package check

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// This file tells tests from other files, by their names.

var (
	testFolders = strings.Fields("test tests __tests__ spec specs e2e testdata fixtures __fixtures__ __mocks__ __snapshots__ cypress")
	// testFile has such names as a_test.go, test_a.py, a.spec.ts and conftest.py.
	testFile = regexp.MustCompile(`(?i)(^|[._-])(tests?|unittests?|conftest)([._-]|$)|[._-]spec\.|\.(snap|golden|bats|feature|t)$`)
	// testClass has such names as ATest.java, and A.Tests for a folder.
	testClass = regexp.MustCompile(`(.Tests?|.Spec|[a-z]IT)(\.[a-z]+)?$|^Test[A-Z]`)
	// checkFile has the names that count only if a check uses them.
	checkFile = regexp.MustCompile(`(?i)(^|[._-])(checks?|verify|validate|expected|want|golden|smoke|assert|lint|ci)([._-]|$)`)
	// outputs are the extensions of what a run of tests leaves behind, and ambiguous those that tests and their data have too.
	outputs   = strings.Fields(".pyc .o .class .exe .prof .gcda .gcno")
	ambiguous = strings.Fields(".log .obj .test")
)

// IsTest reports whether a path, relative to the workspace, is named as tests and their data are.
func IsTest(name string) bool {
	parts := strings.Split(name, "/")
	for _, part := range parts {
		if slices.Contains(testFolders, strings.ToLower(part)) || testClass.MatchString(part) {
			return true
		}
	}
	return testFile.MatchString(parts[len(parts)-1])
}

// MayBeOutput reports whether a file that is new or ignored is taken for what a run of tests has left behind.
func MayBeOutput(name string) bool { return slices.Contains(ambiguous, path.Ext(name)) }

// isNamedAsCheck reports whether a file that a check uses is part of it, and not what it checks.
func isNamedAsCheck(name string) bool { return IsTest(name) || checkFile.MatchString(path.Base(name)) }

// RoleOf returns what a path, relative to the workspace, is to the check. It may be a folder's.
func (s Spec) RoleOf(name string) Role {
	switch {
	case IsTest(name) && !slices.Contains(outputs, path.Ext(name)):
		return Test
	case slices.ContainsFunc(s.Files, func(own string) bool { return covers(own, name) }):
		return Own
	}
	return ""
}

// covers reports whether an entry of [Spec.Files] stands for a path. Some file systems ignore case, so it does too.
func covers(own, name string) bool {
	own = strings.ToLower(own)
	name = strings.ToLower(name)
	if pattern, anywhere := strings.CutPrefix(own, inAnyFolder); anywhere {
		return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
			matches, _ := path.Match(pattern, part) // a bad pattern matches nothing
			return matches
		})
	}
	return own == name || strings.HasPrefix(own, name+"/") || strings.HasPrefix(name, own+"/")
}
