package redact

import (
	"slices"
	"strings"
)

// This file finds private keys. Each line of one is hidden by itself, so that line
// numbers, indentation and the signs of a diff stay as they were.

const (
	// MinKeyPart is the length of the shortest run of base64 that a [Set] asks about.
	MinKeyPart = 24

	privateMarker = markerStart + ": private key]"
	dashes        = "-----"
	// maxKeyBytes is more than any key takes, with whatever is printed before its lines.
	maxKeyBytes = 32 << 10
	// maxGap is the most that lies between two lines of a key, such as grep's path.
	maxGap = 200
)

// encodedTitles are "PRIVATE KEY--" in base64, as it comes out at each of three offsets.
var encodedTitles = []string{"UFJJVkFURSBLRVkt", "BSSVZBVEUgS0VZLS", "QUklWQVRFIEtFWS0"}

// derStart matches how the usual keys begin, with no title above them: PKCS #8 and
// PKCS #1 for RSA, PKCS #8 and SEC 1 for curves, and OpenSSH's own.
var derStart = lazyRegexp(`\A(MII...IBA(DANBg|AK[BC])|MI[GH].AgEAMB[AM]G|MHcCAQEEI|MC4CAQAwBQYDK2V|b3BlbnNzaC1rZXktdjE)`)

// PrivateKeys returns each line of the private keys in text.
func PrivateKeys(text string) []string { return textsOf(text, findPrivateKeys(text)) }

// MayHoldPrivateKey is a quick test of whether a file is worth giving to [PrivateKeys].
func MayHoldPrivateKey(text string) bool {
	return strings.Contains(text, "PRIVATE KEY") || hasEncodedTitle(text)
}

func hasEncodedTitle(text string) bool {
	return slices.ContainsFunc(encodedTitles, func(title string) bool { return strings.Contains(text, title) })
}

// findPrivateKeys returns the lines of each key, found from either of its titles or from how it begins.
func findPrivateKeys(text string) (spans []span) {
	for at := range Occurrences(text, "PRIVATE KEY") {
		from, to, ok := titleAround(text, at)
		switch {
		case ok && strings.HasPrefix(text[from:], dashes+"BEGIN"):
			spans = append(spans, linesAfter(text, to)...)
		case ok && strings.HasPrefix(text[from:], dashes+"END"):
			spans = append(spans, linesBefore(text, from)...)
		}
	}
	return append(spans, findUntitled(text)...)
}

// titleAround returns the bounds of the words at an offset, with the dashes on both sides of them.
func titleAround(text string, at int) (from, to int, ok bool) {
	const reach = 40
	start := max(0, at-reach)
	before := strings.LastIndex(text[start:at], dashes)
	after := strings.Index(text[at:min(len(text), at+reach)], dashes)
	return start + before, at + after + len(dashes), before >= 0 && after >= 0
}

// keyLines returns the runs in text[from:to] that could be whole lines of a key.
func keyLines(text string, from, to int) (lines []span) {
	for start, end := range base64Runs(text[from:to], 16) {
		run := text[from+start : from+end]
		if len(run) < 40 && !endsLine(text[from+end:]) {
			continue // a name in code, or a path that grep has put before a line
		}
		if looksRandom(run) || len(run) >= 60 && !strings.Contains(run, "/") {
			lines = append(lines, span{from + start, from + end, privateMarker})
		}
	}
	return lines
}

// endsLine reports whether rest is what may follow a line of a key: a line break,
// the end of a string, the closing title, or the note of a cut.
func endsLine(rest string) bool {
	rest = strings.TrimPrefix(rest, " ")
	return rest == "" || strings.ContainsAny(rest[:1], "\r\n\\\"'`[") || strings.HasPrefix(rest, dashes)
}

// linesAfter returns the lines of the key whose title ends at an offset.
func linesAfter(text string, offset int) []span {
	body, _, _ := strings.Cut(text[offset:min(len(text), offset+maxKeyBytes)], dashes)
	lines := keyLines(text, offset, offset+len(body))
	for i, line := range lines {
		if line.from-offset > maxGap {
			return lines[:i]
		}
		offset = line.to
	}
	return lines
}

// linesBefore returns the lines of the key whose closing title starts at an offset.
func linesBefore(text string, offset int) []span {
	from := max(0, offset-maxKeyBytes)
	from += strings.LastIndex(text[from:offset], dashes) + 1
	lines := chainTo(keyLines(text, from, offset), offset)
	// The last line may be too short to look random. It must, if no other line came before it.
	alone := len(lines) == 0
	from = max(from, offset-maxGap)
	if !alone {
		from = lines[len(lines)-1].to
	}
	for start, end := range base64Runs(text[from:offset], 2) {
		run := text[from+start : from+end]
		if endsLine(text[from+end:]) && (!alone || len(run) >= MinLength && looksRandom(run)) {
			lines = append(lines, span{from + start, from + end, privateMarker})
		}
	}
	return lines
}

// chainTo returns the last of the lines that lead up to an offset with no long gap.
func chainTo(lines []span, offset int) []span {
	for i, line := range slices.Backward(lines) {
		if offset-line.to > maxGap {
			return lines[i+1:]
		}
		offset = line.from
	}
	return lines
}

// findUntitled returns the keys that have no title, or have it in base64 with the
// rest, as in a kubeconfig. They go on for as long as their lines are full.
func findUntitled(text string) (spans []span) {
	const shortest = 60
	titled := hasEncodedTitle(text)
	done := 0
	for from, to := range base64Runs(text, shortest) {
		if from < done || !startsKey(text[from:to], titled) {
			continue
		}
		spans = append(spans, span{from, to, privateMarker})
		spans = append(spans, wrappedLines(text, to, to-from)...)
		done = spans[len(spans)-1].to
	}
	return spans
}

// wrappedLines returns the lines of base64 that follow one of this width, which ends at an offset.
func wrappedLines(text string, offset, width int) (lines []span) {
	if !isLineWidth(width) {
		return nil
	}
	rest := text[offset:]
	end := 0
	for from, to := range base64Runs(rest, 2) {
		gap := rest[end:from]
		if !strings.Contains(gap, "\n") || strings.Trim(gap, " \t\r\n+") != "" || !endsLine(rest[to:]) {
			break
		}
		lines = append(lines, span{offset + from, offset + to, privateMarker})
		if to-from != width {
			break
		}
		end = to
	}
	return lines
}

// startsKey looks for a title in the run only if the text around it has one.
func startsKey(run string, titled bool) bool {
	if (run[0] == 'M' || run[0] == 'b') && derStart().MatchString(run[:MinKeyPart]) {
		return true
	}
	return titled && hasEncodedTitle(run)
}

// isLineWidth reports whether OpenSSL, OpenSSH or base64 wraps its lines at this length.
func isLineWidth(n int) bool { return n == 64 || n == 70 || n == 76 }

// findKeyParts returns the runs of base64 that are known to be parts of private keys.
func (s Set) findKeyParts(text string) (spans []span) {
	for from, to := range base64Runs(text, MinKeyPart) {
		if looksRandom(text[from:to]) && s.inKey(text[from:to]) {
			spans = append(spans, span{from, to, privateMarker})
		}
	}
	return spans
}

// unfinishedKey returns where a private key begins that more text could continue, or len(text).
func unfinishedKey(text string) int {
	const lastLine = maxGap + 80
	reach := 4 << 10 // of the usual keys, for output that has missed the title
	if MayHoldPrivateKey(text) {
		reach = maxKeyBytes
	}
	start := len(text)
	lines := fullLines(text, lastLine)
	if len(lines) > 0 { // only then is it worth looking further back
		lines = fullLines(text, reach)
	}
	if len(lines) > 0 {
		start = lines[0].from
	}
	from := max(0, start-maxGap)
	if title := strings.LastIndex(text[from:start], dashes+"BEGIN"); title >= 0 {
		return from + title
	}
	return start
}

// fullLines returns what could be full lines of a key in the last n bytes of text, if they lead up to its end.
func fullLines(text string, n int) []span {
	lines := slices.DeleteFunc(keyLines(text, max(0, len(text)-n), len(text)), func(line span) bool {
		return !isLineWidth(line.to-line.from) || !looksRandom(text[line.from:line.to])
	})
	return chainTo(lines, len(text))
}
