package tool

import (
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/internal/text/redact"
)

// nearest describes the part of a text that is most like a passage.
func nearest(text, passage string, secrets []string) string {
	const margin, most = 200, 4000
	start, end := mostAlike(text, passage)
	if start == end {
		return "Nothing is close to it; read the file again."
	}
	end = min(end, start+most)
	// Widen to whole lines, unless they are very long.
	from := max(strings.LastIndexByte(text[:start], '\n')+1, start-margin)
	rest, _, _ := strings.Cut(text[end-1:], "\n")
	to := end - 1 + min(len(rest), margin)
	from, to = redact.Widen(secrets, text, runeStart(text, from), runeStart(text, to))
	found := strings.ToValidUTF8(text[from:to], "\ufffd")
	hint := ""
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	if strings.Contains(squeeze(found), squeeze(passage)) {
		hint = " differs only in whitespace (tabs, or spaces at the ends of lines), and"
	}
	return fmt.Sprintf("The nearest text%s starts at line %d:\n%s", hint, lineAt(text, from), found)
}

// mostAlike slides a window over the text to find where it shares the most runs
// of three bytes with the passage, whitespace aside. The span is empty if even
// the best is poor.
func mostAlike(text, passage string) (start, end int) {
	var wanted [1 << 16]int32
	runs, _ := trigrams(passage)
	for _, run := range runs {
		wanted[run]++
	}
	size := len(runs)
	inPassage := wanted
	runs, offsets := trigrams(text)
	shared := 0
	best, first := size/3, -1
	for i, run := range runs {
		wanted[run]--
		if wanted[run] >= 0 {
			shared++
		}
		if i >= size {
			leaving := runs[i-size]
			wanted[leaving]++
			if wanted[leaving] > 0 {
				shared--
			}
		}
		if shared > best {
			best, first = shared, max(i-size+1, 0)
		}
	}
	if first < 0 {
		return 0, 0
	}
	for inPassage[runs[first]] == 0 {
		first++
	}
	return int(offsets[first]), int(offsets[min(first+size, len(runs))+1]) + 1
}

// trigrams hashes each run of three visible bytes, and gives every such byte's offset.
func trigrams(text string) (hashes []uint16, offsets []int32) {
	hashes, offsets = make([]uint16, 0, len(text)), make([]int32, 0, len(text))
	var window uint32
	for i := range len(text) {
		if text[i] > ' ' {
			window = window<<8&0xffffff | uint32(text[i])
			offsets = append(offsets, int32(i))
			if len(offsets) >= 3 {
				hashes = append(hashes, uint16(window*2654435761>>16))
			}
		}
	}
	return hashes, offsets
}
