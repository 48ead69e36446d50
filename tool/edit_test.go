//go:build unix

package tool_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"unicode/utf8"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/tool"
)

func TestEditChangesOnlyWhatWasAsked(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		pairs         []string
	}{
		"CRLF":                   {"a\r\nb\r\nc\r\n", "x\r\ny\r\nz\r\nc\r\n", []string{"a\nb", "x\ny\nz"}},
		"CRLF sent":              {"a\r\nb\r\n", "x\r\ny\r\n", []string{"a\r\nb", "x\r\ny"}},
		"mixed":                  {"a\r\nb\nc\r\nd\n", "A\r\nb\nc\r\nD\n", []string{"a\nb\nc\nd", "A\nb\nc\nD"}},
		"from a line's end":      {"a\r\nb\r\n", "a,b\r\n", []string{"\nb", ",b"}},
		"last line, no ending":   {"a\r\nb", "a\r\nb\r\nc", []string{"b", "b\nc"}},
		"BOM":                    {"\ufeffa\nb\n", "\ufeffx\nb\n", []string{"a", "x"}},
		"BOM sent":               {"\ufeffa\n", "\ufeffx\n", []string{"\ufeffa", "\ufeffx"}},
		"Latin-1":                {"caf\xe9 a\n", "caf\xe9 b\n", []string{" a", " b"}},
		"UTF-16":                 {"\xff\xfea\x00\r\x00\n\x00", "\xff\xfeb\x00\r\x00\n\x00\xe9\x00\r\x00\n\x00", []string{"a", "b\né"}},
		"out of order, touching": {"abc", "12c", []string{"b", "2", "a", "1"}},
		"against the original":   {"a b", "b a", []string{"a", "b", "b", "a"}},
		"near a marker":          {redact.Marker + " a!", redact.Marker + " b", []string{"a!", "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t, "f", c.before)
			f.call("edit", edits("f", c.pairs...))
			equal(t, f.get("f"), c.after)
		})
	}
}

func TestFailedEditChangesNothing(t *testing.T) {
	const text = "func one() {  \n\treturn first  \n}\n\nfunc two() {\n\treturn second\n}\naaa\n"
	for says, pairs := range map[string][]string{
		"differs only in whitespace (tabs, or spaces at the ends of lines), and starts at line 1:\nfunc one() {  \n\treturn first  ": {"func one() {\n\treturn first", "x"},
		"nearest text starts at line 5:\nfunc two() {\n\treturn second":                                                              {"func two() {\n\treturn secund", "x"},
		"Nothing is close":                 {"something else entirely", "x"},
		"lines 2 and 6":                    {"return", "x"},
		"lines 8 and 8":                    {"aa", "x"},
		"edits[1].oldText is not":          {"one", "1", "three", "3"},
		"edits[0] and edits[1] overlap":    {"func one", "x", "one()", "y"},
		"is empty":                         {"", "x"},
		"must differ":                      {"one", "one"},
		"would destroy":                    {"one", redact.Marker},
		"match only the text before or af": {"return " + redact.Marker, "x"},
	} {
		f := newFolder(t, "f", text)
		failsWith(t, f.failure("edit", edits("f", pairs...)), says)
		equal(t, f.get("f"), text)
	}
}

func replaceAll(path, oldText, newText string) object {
	return object{"path": path, "edits": []object{{"oldText": oldText, "newText": newText, "replaceAll": true}}}
}

func TestReplaceAll(t *testing.T) {
	f := newFolder(t, "f", "Load()\r\nLoadAll(Load)\r\nreLoad\r\n")
	equal(t, f.call("edit", replaceAll("f", "Load", "Open")).Text,
		"Changed f: +3 -3 lines.\nOccurrences replaced by edits[0]: 4. That also changed these longer names: LoadAll, reLoad.")
	equal(t, f.get("f"), "Open()\r\nOpenAll(Open)\r\nreOpen\r\n")
	failsWith(t, f.failure("edit", replaceAll("f", "Load", "Open")), "is not in the file")
	failsWith(t, f.failure("edit", replaceAll("f", "", "x")), "is empty")
	failsWith(t, f.failure("edit", edits("f", "Open", "x")), "set replaceAll")

	f.put("many", strings.Repeat("a", 100_000)+"b")
	failsWith(t, f.failure("edit", replaceAll("many", "a", strings.Repeat("x", 1<<20))), "32 MiB")
	f.call("edit", replaceAll("many", "b", "a"))
	failsWith(t, f.failure("edit", replaceAll("many", "a", "x")), "occurs 100001 times")
}

func TestReplaceAllIsThatOfTheStandardLibrary(t *testing.T) {
	f := newFolder(t)
	rapid.Check(t, func(t *rapid.T) {
		f.t = t
		oldText := rapid.StringMatching(`[aé\n]{1,3}`).Draw(t, "old")
		newText := rapid.StringMatching(`[aé\n]{0,2}x[aé\n]{0,2}`).Draw(t, "new")
		text := rapid.StringMatching(`[aé\n]{0,30}`).Draw(t, "text") + oldText + "\n"
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		f.put("f", strings.ReplaceAll(text, "\n", ending))
		f.call("edit", replaceAll("f", oldText, newText))
		equal(t, f.get("f"), strings.ReplaceAll(strings.ReplaceAll(text, oldText, newText), "\n", ending))
	})
}

func TestEveryBadEditIsReported(t *testing.T) {
	const text = "one two\nthree three\nfour\n"
	f := newFolder(t, "f", text)
	err := f.failure("edit", edits("f", "absent", "x", "one t", "x", "three", "x", "four", "x", "two", "x", "", "x"))
	failsWith(t, err, "edits[0].oldText is not in", "edits[2].oldText occurs more", "edits[5].oldText is empty", "edits[1] and edits[4] overlap at line 1")
	equal(t, strings.Contains(err.Error(), "edits[3]"), false)
	equal(t, f.get("f"), text)
}

func TestWrite(t *testing.T) {
	f := newFolder(t, "marked", "\ufeffa\r\nb\r\n")
	long := "deep/er/" + strings.Repeat("n", 255)
	change := detailsAs[tool.Change](t, f.call("write", object{"path": long, "content": "hi\n"}))
	equal(t, change, tool.Change{Path: long, Created: true, Added: 1, Diff: "--- /dev/null\n+++ b/" + long + "\n@@ -0,0 +1,1 @@\n+hi\n"})
	failsWith(t, f.failure("write", object{"path": long, "content": "lost"}), "overwrite")
	equal(t, f.get(long), "hi\n")

	for _, content := range []string{"x\ny\nz\n", "\ufeffx\r\ny\r\nz\r\n"} {
		f.call("write", object{"path": "marked", "content": content, "overwrite": true})
		equal(t, f.get("marked"), "\ufeffx\r\ny\r\nz\r\n")
	}
	f.call("write", object{"path": "empty", "content": ""})
	equal(t, f.get("empty"), "")

	failsWith(t, f.failure("write", object{"path": "new", "content": "KEY=" + redact.Marker}), "hidden")
	failsWith(t, f.failure("write", object{"path": "deep", "content": "", "overwrite": true}), "folder")
	failsWith(t, f.failure("write", object{"path": "new/", "content": ""}), "folder")
	failsWith(t, f.failure("write", object{"path": "marked/x", "content": ""}), "marked is not a folder")
	failsWith(t, f.failure("edit", edits("absent", "a", "b")), "does not exist")
}

func TestDiffNumbersItsLines(t *testing.T) {
	f := newFolder(t, "f", "1\n2\n3\n4\n5\n6\n7\n8\n9\n0\n")
	diff := detailsAs[tool.Change](t, f.call("edit", edits("f", "6", "six\nvi"))).Diff
	equal(t, diff, "--- a/f\n+++ b/f\n@@ -3,7 +3,8 @@\n 3\n 4\n 5\n-6\n+six\n+vi\n 7\n 8\n 9\n")
}

func TestAWideRewriteTouchesOnlyItsLines(t *testing.T) {
	var before, sent, after strings.Builder
	for i := range 3000 {
		word, ending := "old", []string{"\n", "\r\n"}[i%2]
		fmt.Fprint(&before, word, i, ending)
		if i%29 == 0 {
			word = "new"
		}
		fmt.Fprint(&sent, word, i, "\n")
		fmt.Fprint(&after, word, i, ending)
	}
	f := newFolder(t, "f", before.String())
	change := detailsAs[tool.Change](t, f.call("write", object{"path": "f", "content": sent.String(), "overwrite": true}))
	equal(t, [2]int{change.Added, change.Removed}, [2]int{104, 104})
	equal(t, f.get("f") == after.String(), true)
}

func TestAttributesSurvive(t *testing.T) {
	const anyone = "\xff\xff\xff\xff"
	// Read and write for the owner and for user 1, and nothing for the group.
	const acl = "\x02\x00\x00\x00" + "\x01\x00\x06\x00" + anyone + "\x02\x00\x06\x00\x01\x00\x00\x00" +
		"\x04\x00\x00\x00" + anyone + "\x10\x00\x06\x00" + anyone + "\x20\x00\x00\x00" + anyone
	f := newFolder(t, "f", "a", "plain", "a")
	attribute := func(file, name string) string {
		buf := make([]byte, 100)
		size, _ := unix.Getxattr(f.root+"/"+file, name, buf)
		return string(buf[:max(size, 0)])
	}
	if err := errors.Join(
		unix.Setxattr(f.root+"/f", "user.note", []byte("kept"), 0),
		unix.Setxattr(f.root+"/f", "system.posix_acl_access", []byte(acl), 0),
		unix.Setxattr(f.root, "system.posix_acl_default", []byte(acl), 0),
	); err != nil {
		t.Skip("this file system has no attributes or no ACLs:", err)
	}
	f.call("edit", edits("f", "a", "b"))
	f.call("edit", edits("plain", "a", "b"))
	equal(t, attribute("f", "user.note"), "kept")
	equal(t, attribute("f", "system.posix_acl_access"), acl)
	equal(t, attribute("plain", "system.posix_acl_access"), "")
}

func TestModesSurviveAndNothingIsLeftBehind(t *testing.T) {
	for _, mode := range []os.FileMode{0o755, 0o600, 0o666, 0o755 | os.ModeSetgid} {
		f := newFolder(t, "f", "a")
		noError(t, os.Chmod(f.at("f"), mode))
		before, _ := os.Stat(f.at("f"))
		f.call("edit", edits("f", "a", "b"))
		f.call("write", object{"path": "f", "content": "c", "overwrite": true})
		after, _ := os.Stat(f.at("f"))
		equal(t, after.Mode(), before.Mode())
		equal(t, f.call("ls", object{}).Text, "f\n")
	}
}

func TestEditThroughALink(t *testing.T) {
	f := newFolder(t, "AGENTS.md", "old")
	f.link("CLAUDE.md", f.at("AGENTS.md"))
	equal(t, detailsAs[tool.Change](t, f.call("edit", edits("CLAUDE.md", "old", "new"))).Path, "AGENTS.md")
	equal(t, f.get("AGENTS.md"), "new")
	_, err := os.Readlink(f.at("CLAUDE.md"))
	noError(t, err)
}

func TestFilesThatCannotBeChanged(t *testing.T) {
	f := newFolder(t, "linked", "a", "locked", "a", "binary", "a\x00", "huge", "a")
	noError(t, os.Link(f.at("linked"), f.at("twin")))
	noError(t, os.Chmod(f.at("locked"), 0o444))
	noError(t, os.Truncate(f.at("huge"), 1<<30))
	noError(t, syscall.Mkfifo(f.at("pipe"), 0o644))
	for name, says := range map[string]string{"linked": "hard links", "locked": "read-only", "huge": "32 MiB", "pipe": "pipe"} {
		failsWith(t, f.failure("edit", edits(name, "a", "b")), says)
		failsWith(t, f.failure("write", object{"path": name, "content": "b", "overwrite": true}), says)
	}
	failsWith(t, f.failure("edit", edits("binary", "a", "b")), "binary")
}

func TestConcurrentEditsAllLand(t *testing.T) {
	var before, after strings.Builder
	for i := range 20 {
		fmt.Fprintf(&before, "old %d.\n", i)
		fmt.Fprintf(&after, "new %d.\n", i)
	}
	f := newFolder(t, "f", before.String())
	f.link("alias", "f")
	var wg sync.WaitGroup
	for i := range 20 {
		own := f.under(tool.PathRule{Allow: []string{"**"}})
		wg.Go(func() {
			if err := own.failure("edit", edits([]string{"f", "alias"}[i%2], fmt.Sprintf("old %d.", i), fmt.Sprintf("new %d.", i))); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	equal(t, f.get("f"), after.String())
}

func TestPreviewIsTheDiffAndDoesNothing(t *testing.T) {
	f := newFolder(t, "f", "a\n")
	for name, args := range map[string]object{"edit": edits("f", "a", "b"), "write": {"path": "new/f", "content": "b\n"}} {
		listing := f.call("grep", object{"pattern": ""}).Text + f.call("ls", object{}).Text
		a, err := f.admit(name, args)
		noError(t, err)
		preview, err := a.Tool.Preview(t.Context(), tool.Call{Args: a.Args})
		noError(t, err)
		mentions(t, preview, "+b\n")
		equal(t, f.call("grep", object{"pattern": ""}).Text+f.call("ls", object{}).Text, listing)
		equal(t, detailsAs[tool.Change](t, f.call(name, args)).Diff, preview)
	}
}

func lines(ending *rapid.Generator[string]) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		var text string
		for _, line := range rapid.SliceOfN(rapid.StringMatching(`[a-dé ]{0,3}`), 1, 40).Draw(t, "lines") {
			text += line + ending.Draw(t, "ending")
		}
		return text + rapid.SampledFrom([]string{"", "z"}).Draw(t, "tail")
	})
}

func TestGitCanReverseTheDiff(t *testing.T) {
	need.Program(t, "git")
	f := newFolder(t)
	text := lines(rapid.SampledFrom([]string{"\n", "\n", "\r\n"}))
	rapid.Check(t, func(t *rapid.T) {
		f.t = t
		before := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark") + text.Draw(t, "before")
		f.put("a file", before)
		kept := []rune(before)
		from := rapid.IntRange(0, len(kept)).Draw(t, "from")
		after := string(kept[:from]) + text.Draw(t, "new") + string(kept[rapid.IntRange(from, len(kept)).Draw(t, "to"):])
		diff := detailsAs[tool.Change](t, f.call("write", object{"path": "a file", "content": after, "overwrite": true})).Diff
		if diff != "" {
			git := exec.Command("git", "apply", "--reverse", "--whitespace=nowarn")
			git.Dir, git.Stdin, git.Env = f.root, strings.NewReader(diff), []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=none"}
			if out, err := git.CombinedOutput(); err != nil {
				t.Fatalf("%s\n%s", out, diff)
			}
		}
		equal(t, f.get("a file"), before)
	})
}

// checkEdit holds an edit to its promise: one passage changes, or nothing does.
func checkEdit(f *folder, text, oldText, newText string) {
	lf := func(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }
	f.put("f", text)
	err := f.failure("edit", edits("f", oldText, newText))
	got, plain, passage := f.get("f"), lf(text), lf(oldText)
	at := strings.Index(plain, passage)
	if valid := passage != "" && at >= 0 && at == strings.LastIndex(plain, passage) && passage != lf(newText); !valid {
		failsWith(f.t, err)
		equal(f.t, got, text)
		return
	}
	noError(f.t, err)
	equal(f.t, lf(got), strings.Replace(plain, passage, lf(newText), 1))
	all := strings.SplitAfter(text, "\n")
	head := strings.Join(all[:strings.Count(plain[:at], "\n")], "")
	tail := strings.Join(all[strings.Count(plain[:at+len(passage)], "\n")+1:], "")
	if !strings.HasPrefix(got, head) || !strings.HasSuffix(got, tail) {
		f.t.Fatalf("lines outside the edit changed: %q", got)
	}
	if crlf := strings.Count(text, "\r\n"); crlf > 0 && crlf == strings.Count(text, "\n") {
		equal(f.t, strings.Count(got, "\n"), strings.Count(got, "\r\n"))
	}
}

func TestAnyEdit(t *testing.T) {
	f := newFolder(t)
	rapid.Check(t, func(t *rapid.T) {
		f.t = t
		endings := rapid.SliceOfN(rapid.SampledFrom([]string{"\n", "\r\n"}), 1, 2).Draw(t, "endings")
		text := lines(rapid.SampledFrom(endings)).Draw(t, "text")
		plain := []rune(strings.ReplaceAll(text, "\r", ""))
		from := rapid.IntRange(0, len(plain)).Draw(t, "from")
		to := len(plain) - rapid.IntRange(0, len(plain)-from).Draw(t, "left")
		checkEdit(f, text, string(plain[from:to]), lines(rapid.Just("\n")).Draw(t, "new"))
	})
}

func FuzzEdit(f *testing.F) {
	f.Add("a\r\nb\ncé\r\n", "a\nb", "x\n\ny")
	f.Add("one two\nthree four\n", "three  fore", "")
	dir := newFolder(f)
	f.Fuzz(func(t *testing.T, text, oldText, newText string) {
		all := text + "|" + oldText + "|" + newText
		if strings.ContainsAny(strings.ReplaceAll(all, "\r\n", ""), "\r\x00\ufeff") || strings.ToValidUTF8(oldText+"|"+newText, "") != oldText+"|"+newText ||
			strings.Contains(all, "redacted") || !utf8.ValidString(text) {
			t.Skip("checkEdit does not model this")
		}
		dir.t = t
		checkEdit(dir, text, oldText, newText)
	})
}
