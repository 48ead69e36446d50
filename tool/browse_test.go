//go:build unix

package tool_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/tool"
)

func TestDefinitionsAreSmall(t *testing.T) {
	size := 0
	for _, each := range fileTools() {
		data, err := json.Marshal(object{"name": each.Name, "description": each.Description, "parameters": each.Parameters})
		noError(t, err)
		size += len(data)
		equal(t, each.Repeatable, each.Name != "write" && each.Name != "edit")
	}
	if t.Log(size, "bytes"); size > 3100 {
		t.Error("every request pays for these")
	}
}

func TestRead(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n\x00"
	f := newFolder(t, "f", "a\nb\nc", "marked", "\ufeffa\r\n", "wide", "\xff\xfe\xe9\x00", "latin", "\xe9", "empty", "",
		"binary", "a\x00", "picture", png, "poster", png+strings.Repeat("x", 6<<20), "d/f", "")
	for want, args := range map[string]object{
		"a\nb\nc": {"path": "f", "offset": nil, "limit": nil},
		"b\n[Showing lines 2-2 of 3. Go on with offset=3.]": {"path": "f", "offset": 2, "limit": 1},
		"[The offset is past the last line, which is 3.]":   {"path": "f", "offset": 4},
		"a\r\n":                {"path": "marked"},
		"é":                    {"path": "wide"},
		"[The file is empty.]": {"path": "empty"},
		"\ufffd\n[Bytes that are not UTF-8 are shown as \ufffd.]": {"path": "latin"},
	} {
		equal(t, f.call("read", args).Text, want)
	}
	for _, name := range []string{"picture", "poster"} {
		image := f.call("read", object{"path": name}).Images[0]
		equal(t, image.MediaType+string(image.Data) == "image/png"+f.get(name), true)
	}
	for name, says := range map[string]string{"binary": "binary", "d": "ls", "absent": "no such file"} {
		failsWith(t, f.failure("read", object{"path": name}), name, says)
	}
}

func TestPagesOfReadMakeTheFile(t *testing.T) {
	var text, got strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&text, i, strings.Repeat("é", i/100))
	}
	f := newFolder(t, "f", text.String())
	for offset := 1; offset > 0; {
		result := f.call("read", object{"path": "f", "offset": offset})
		body, _, _ := strings.Cut(result.Text, "[")
		if len(body) > 32<<10 || strings.Count(body, "\n") > 1024 {
			t.Fatalf("a page has %d bytes", len(body))
		}
		got.WriteString(body)
		offset = detailsAs[tool.Page](t, result).NextOffset
	}
	equal(t, got.String() == text.String(), true)
}

func TestPagesFitTheRoomAndMissNothing(t *testing.T) {
	f := newFolder(t, ".gitignore", "*.log", "d/ignored.log", "", "d/binary", "\x00", "long", strings.Repeat("é\xff", 9000)+"\nnext\n")
	var lines, names []string
	for i := range 120 {
		lines = append(lines, fmt.Sprintf("item%03d %s\n", i, strings.Repeat("é\xff", i%30)))
		names = append(names, fmt.Sprintf("item%03d", i))
		f.put("d/"+names[i]+strings.Repeat("é", i%30), "text")
	}
	f.put("f", strings.Join(lines, ""))
	within := func(room int, name string, args object) tool.Result {
		a, err := f.admit(name, args)
		noError(f.t, err)
		result, err := a.Tool.Run(t.Context(), tool.Call{Args: a.Args, MaxBytes: room})
		noError(f.t, err)
		if len(result.Text) > room {
			f.t.Fatalf("%s gave %d bytes for a room of %d", name, len(result.Text), room)
		}
		return result
	}
	item := regexp.MustCompile(`(?m)^(?:d/|f:\d+:)?(item\d+)`)
	rapid.Check(t, func(t *rapid.T) {
		f.t = t
		room := rapid.IntRange(500, 6000).Draw(t, "room")
		calls := []struct {
			tool string
			args object
		}{
			{"read", object{"path": "f"}},
			{"ls", object{"path": "d"}},
			{"find", object{"pattern": "d/*"}},
			{"grep", object{"pattern": "item", "path": "f", "before": 20}},
			{"grep", object{"pattern": "text", "path": "d", "filesOnly": true}},
		}
		c := rapid.SampledFrom(calls).Draw(t, "call")
		var got []string
		for more := true; more; {
			result := within(room, c.tool, c.args)
			for _, match := range item.FindAllStringSubmatch(result.Text, -1) {
				got = append(got, match[1])
			}
			next := detailsAs[tool.Page](t, result).NextOffset
			more = next > 0
			equal(t, strings.Contains(result.Text, fmt.Sprintf("Go on with offset=%d.", next)), more)
			c.args["offset"] = next
		}
		equal(t, fmt.Sprint(got), fmt.Sprint(names))
		mentions(t, within(room, "read", object{"path": "long"}).Text, "has 27001 bytes", "offset=2")
	})
	f.t = t
	mentions(t, within(900, "grep", object{"pattern": "item060", "path": "f", "context": 20}).Text, "f:61:item060", "f-60-", "less context")
}

func TestOneLongLine(t *testing.T) {
	f := newFolder(t, "bundle.js", "first\n"+strings.Repeat("é", 300_000)+"needle"+strings.Repeat("x", 300_000)+"\nlast\n")
	mentions(t, f.call("read", object{"path": "bundle.js"}).Text, "first\n[", "offset=2")
	read := f.call("read", object{"path": "bundle.js", "offset": 2}).Text
	mentions(t, read, "Line 2 of bundle.js has 900007 bytes", "left out", "offset=3")
	grep := f.call("grep", object{"pattern": "needle"}).Text
	mentions(t, grep, "bundle.js:2:é", "éneedlex", "of this line's 900006")
	if len(read) > 33<<10 || len(grep) > 600 || strings.Contains(read+grep, "\ufffd") {
		t.Errorf("read gave %d bytes and grep %d", len(read), len(grep))
	}
}

func TestAGigabyteNeedsLittleMemory(t *testing.T) {
	f := newFolder(t, "huge", strings.Repeat("text\n", 2000))
	file, err := os.OpenFile(f.at("huge"), os.O_WRONLY, 0)
	noError(t, err)
	_, err = file.WriteAt([]byte("\nneedle\n"), 1<<30) // the hole before it is one line
	noError(t, errors.Join(err, file.Close()))

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	equal(t, f.call("read", object{"path": "huge", "limit": 1}).Text, "text\n[Showing lines 1-1 of a file of 1073 MB. Go on with offset=2.]")
	equal(t, f.call("read", object{"path": "huge", "offset": 2002}).Text, "needle\n")
	mentions(t, f.call("grep", object{"pattern": "needle"}).Text, "huge:2002:needle\n", "first 8 MiB of a line")
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 100<<20 {
		t.Errorf("allocated %d MiB", (after.TotalAlloc-before.TotalAlloc)>>20)
	}
}

func TestListings(t *testing.T) {
	f := newFolder(t, ".hidden", "", "a.go", "", "src/b.go", "", "src/c/d.ts", "", "src/two\nlines", "", ".git/e.go", "")
	for _, c := range []struct {
		tool string
		args object
		want string
	}{
		{"ls", object{}, ".git/\n.hidden\na.go\nsrc/\n"},
		{"ls", object{"path": "src"}, "b.go\nc/\n\"two\\nlines\"\n"},
		{"ls", object{"offset": 1, "limit": 1}, ".hidden\n[Showing 2-2 of 4 entries. Go on with offset=2.]"},
		{"ls", object{"offset": 9}, "[The offset is past the last of the 4 entries.]"},
		{"find", object{"pattern": "*.go"}, "a.go\nsrc/b.go\n"},
		{"find", object{"pattern": "**/a.go"}, "a.go\n"},
		{"find", object{"pattern": "./*.go"}, "a.go\n"},
		{"find", object{"pattern": "src/**/*.{go,ts}"}, "src/b.go\nsrc/c/d.ts\n"},
		{"find", object{"pattern": "c/*", "path": "src"}, "src/c/d.ts\n"},
		{"find", object{"pattern": "src/*.go", "path": "src"}, "src/b.go\n"},
		{"find", object{"pattern": "*.rs"}, "[No matching files.]"},
	} {
		equal(t, f.call(c.tool, c.args).Text, c.want)
	}
	for _, pattern := range []string{"[", "../*", "/etc/*", "!*.go"} {
		failsWith(t, f.failure("find", object{"pattern": pattern}), "glob")
	}
	failsWith(t, f.failure("find", object{"pattern": "*", "path": "a.go"}), "not a directory")
	failsWith(t, f.failure("ls", object{"path": "a.go"}), "read")
}

func TestGrep(t *testing.T) {
	f := newFolder(t, "a.go", "\ufeffone\r\nTwo (2)\r\nthree\r\n", "v/b.go", "one\n", "wide.txt", "\xff\xfeo\x00n\x00e\x00")
	for want, args := range map[string]object{
		"a.go:1:one\nv/b.go:1:one\nwide.txt:1:one\n": {"pattern": "^one$"},
		"a.go:1:one\n":                   {"pattern": "one", "glob": "*.go", "exclude": "v"},
		"v/b.go:1:one\n":                 {"pattern": "one", "path": "v"},
		"a.go:2:Two (2)\n":               {"pattern": "two (", "literal": true, "ignoreCase": true},
		"a.go:2:Two (2)\na.go-3-three\n": {"pattern": "Two", "context": 5, "before": 0},
		"a.go\nv/b.go\nwide.txt\n":       {"pattern": "[oe]", "filesOnly": true, "context": 2},
		"v/b.go\n[Showing 2-2 of 3 matching files. Go on with offset=2.]": {"pattern": "e", "filesOnly": true, "offset": 1, "limit": 1},
		"[No matches.]": {"pattern": "two"},
	} {
		equal(t, f.call("grep", args).Text, want)
	}
	failsWith(t, f.failure("grep", object{"pattern": "two ("}), "literal")
	failsWith(t, f.failure("grep", object{"pattern": `one\ntwo`}), "line break")
	failsWith(t, f.failure("grep", object{"pattern": "x", "path": "absent"}), "no such file")

	a, err := f.admit("grep", object{"pattern": "one"})
	noError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = a.Tool.Run(ctx, tool.Call{Args: a.Args})
	equal(t, errors.Is(err, context.Canceled), true)
}

func TestSearchSaysWhatItSkipped(t *testing.T) {
	f := newFolder(t, ".gitignore", "*.log\nbuild/", "app.log", "word", "build/out", "word", "binary", "word\x00")
	f.link("link", "app.log")
	result := f.call("grep", object{"pattern": "word"})
	mentions(t, result.Text, "No matches", "ignored: app.log, build.", "Binary files skipped: 1", "Links not followed: link")
	equal(t, detailsAs[tool.Page](t, result).Skipped[tool.Ignored], 2)
	mentions(t, f.call("find", object{"pattern": "*.log"}).Text, "No matching", "ignored: app.log")
	equal(t, f.call("grep", object{"pattern": "word", "path": "app.log"}).Text, "app.log:1:word\n")
	equal(t, f.call("grep", object{"pattern": "word", "path": "build"}).Text, "build/out:1:word\n")
}

func TestPagesOfGrepHoldEachMatchOnce(t *testing.T) {
	f := newFolder(t)
	rapid.Check(t, func(t *rapid.T) {
		f.t = t
		before, after := rapid.IntRange(0, 3).Draw(t, "before"), rapid.IntRange(0, 3).Draw(t, "after")
		padding := strings.Repeat(".", rapid.SampledFrom([]int{0, 450}).Draw(t, "padding"))
		var matches, got []string
		wanted, shown := map[string]bool{}, map[string]bool{}
		for _, name := range []string{"a", "b/c", "d"} {
			marks := strings.Repeat(rapid.StringMatching(`[xooo]{0,12}`).Draw(t, name), rapid.IntRange(1, 16).Draw(t, "times"))
			var text strings.Builder
			for i, mark := range marks {
				fmt.Fprintf(&text, "%c%d%s\n", mark, i, padding)
				if mark == 'x' {
					matches = append(matches, fmt.Sprintf("%s:%d:x%d", name, i+1, i))
				} else if strings.Contains(marks[max(0, i-after):min(len(marks), i+before+1)], "x") {
					wanted[fmt.Sprintf("%s-%d-o%d", name, i+1, i)] = true
				}
			}
			f.put(name, text.String())
		}
		limit := 1024 / rapid.IntRange(1, 100).Draw(t, "fraction")
		for offset, more := 0, true; more; more = offset > 0 {
			result := f.call("grep", object{"pattern": "x", "before": before, "after": after, "limit": limit, "offset": offset})
			equal(t, len(result.Text) < 33<<10, true)
			for line := range strings.SplitSeq(strings.ReplaceAll(result.Text, padding+"\n", "\n"), "\n") {
				if strings.Contains(line, ":x") {
					got = append(got, line)
				} else if strings.Contains(line, "-o") {
					shown[line] = true
				}
			}
			page := detailsAs[tool.Page](t, result)
			equal(t, *page.Total, len(matches))
			offset = page.NextOffset
		}
		equal(t, slices.Equal(got, matches), true)
		equal(t, fmt.Sprint(shown), fmt.Sprint(wanted))
	})
}

// BenchmarkSearch runs over the source of the Go toolchain.
func BenchmarkSearch(b *testing.B) {
	f := (&folder{t: b, root: filepath.Join(build.Default.GOROOT, "src")}).under(tool.PathRule{Allow: []string{"**"}})
	for _, pattern := range []string{"ErrShortWrite", "(?i)errshortwrite", `\w+ShortWrite\b`, `[a-z]{12}\d{4}`} {
		b.Run("grep "+pattern, func(b *testing.B) {
			for b.Loop() {
				f.call("grep", object{"pattern": pattern})
			}
		})
	}
	b.Run("find", func(b *testing.B) {
		for b.Loop() {
			f.call("find", object{"pattern": "**/*cookie*.go"})
		}
	})
}

func TestNoCutSplitsASecret(t *testing.T) {
	const secret = "QZQZ-QQZZ-ZQZQ-ZZQQ"
	f := newFolder(t)
	for shift := range len(secret) + 1 {
		line := strings.Repeat(".", shift) + strings.Repeat(secret+".", 900)
		f.put("long", line+"the needle in it"+strings.Repeat(".", shift)+line+"\n"+line)
		for name, args := range map[string]object{
			"read": {"path": "long"},
			"grep": {"pattern": "needle", "context": 1},
			"edit": edits("long", "the needle on it", "x"),
		} {
			a, err := f.admit(name, args)
			noError(t, err)
			result, err := a.Tool.Run(t.Context(), tool.Call{Args: a.Args, Secrets: []string{secret}})
			text := fmt.Sprint(result.Text, err)
			if !strings.Contains(text, secret) || strings.ContainsAny(strings.ReplaceAll(text, secret, ""), "QZ") {
				t.Fatalf("%s left part of a secret: %.600s", name, text)
			}
		}
	}
}
