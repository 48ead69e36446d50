package search

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// maxTexts bounds a set of alternatives, since each costs a pass over the input.
const maxTexts = 16

// An analysis works out which texts a match must hold. In its results, nil means
// that nothing is known.
type analysis struct {
	fold     bool     // some ASCII letter stands for both of its cases, so let all of them
	nonASCII []string // what else those letters stand for: the Kelvin sign and the long s
}

// required returns texts of which every match of re holds at least one.
func (a *analysis) required(re *syntax.Regexp) []string {
	if texts := a.exact(re); texts != nil {
		return better(nil, texts)
	}
	switch re.Op {
	case syntax.OpCapture, syntax.OpPlus:
		return a.required(re.Sub[0])
	case syntax.OpAlternate:
		return union(re.Sub, a.required)
	case syntax.OpConcat, syntax.OpLiteral:
		var best []string
		run := []string{""}
		for _, part := range sequence(re) {
			texts := a.exact(part)
			if run = product(run, texts); run == nil {
				run = texts
			}
			if run == nil {
				run = []string{""}
				if part.Op != syntax.OpLiteral {
					best = better(best, a.required(part))
				}
			}
			best = better(best, run)
		}
		return best
	}
	return nil
}

// exact returns every text that re can match, if they are few.
func (a *analysis) exact(re *syntax.Regexp) []string {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return []string{""}
	case syntax.OpCapture:
		return a.exact(re.Sub[0])
	case syntax.OpQuest:
		return union([]*syntax.Regexp{re.Sub[0], {Op: syntax.OpEmptyMatch}}, a.exact)
	case syntax.OpAlternate:
		return union(re.Sub, a.exact)
	case syntax.OpCharClass:
		var runes []rune
		for span := range slices.Chunk(re.Rune, 2) {
			for c := span[0]; c <= span[1] && len(runes) <= maxTexts; c++ {
				runes = append(runes, c)
			}
		}
		return spell(runes)
	case syntax.OpLiteral, syntax.OpConcat:
		if len(re.Rune) == 1 {
			return a.cases(re.Rune[0], re.Flags&syntax.FoldCase != 0)
		}
		texts := []string{""}
		for _, part := range sequence(re) {
			if texts = product(texts, a.exact(part)); texts == nil {
				break
			}
		}
		return texts
	}
	return nil
}

// cases returns the texts that one rune of a literal stands for.
func (a *analysis) cases(c rune, fold bool) []string {
	runes := []rune{c}
	for other := unicode.SimpleFold(c); fold && other != c; other = unicode.SimpleFold(other) {
		runes = append(runes, other)
	}
	if len(runes) == 1 || c >= utf8.RuneSelf {
		return spell(runes)
	}
	a.fold = true
	for _, other := range runes {
		if other >= utf8.RuneSelf && !slices.Contains(a.nonASCII, string(other)) {
			a.nonASCII = append(a.nonASCII, string(other))
		}
	}
	return []string{string(c)}
}

// spell returns each rune as a text, or nil if they are too many to look for.
func spell(runes []rune) (texts []string) {
	for _, c := range runes {
		// The replacement character also matches any invalid byte.
		if len(runes) > maxTexts || c == utf8.RuneError {
			return nil
		}
		texts = append(texts, string(c))
	}
	return texts
}

// sequence returns the parts of a concatenation or a literal, a rune at a time.
func sequence(re *syntax.Regexp) (parts []*syntax.Regexp) {
	if re.Op != syntax.OpConcat && re.Op != syntax.OpLiteral {
		return []*syntax.Regexp{re}
	}
	for i := range re.Rune {
		parts = append(parts, &syntax.Regexp{Op: syntax.OpLiteral, Flags: re.Flags, Rune: re.Rune[i : i+1]})
	}
	for _, sub := range re.Sub {
		parts = append(parts, sequence(sub)...)
	}
	return parts
}

// union returns the texts of all the choices, or nil if one has none or they are too many.
func union(choices []*syntax.Regexp, of func(*syntax.Regexp) []string) (all []string) {
	for _, choice := range choices {
		texts := of(choice)
		all = append(all, texts...)
		if texts == nil || len(all) > maxTexts {
			return nil
		}
	}
	return all
}

// product returns each head joined to each tail, or nil if that would be too many.
func product(heads, tails []string) (texts []string) {
	if len(heads)*len(tails) > maxTexts {
		return nil
	}
	for _, head := range heads {
		for _, tail := range tails {
			texts = append(texts, head+tail)
		}
	}
	return texts
}

// better prefers texts that are long, and so rare, and then texts that are few.
// Beyond a handful of bytes, length no longer pays for one more pass.
func better(x, y []string) []string {
	worth := func(texts []string) int {
		return min(shortest(texts), 6)*400 - len(texts)*100 + min(shortest(texts), 99)
	}
	if y == nil || shortest(y) == 0 || x != nil && worth(x) > worth(y) {
		return x
	}
	return y
}

func shortest(texts []string) int {
	return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
}

// needles returns what to look for, so as to find every line that holds one of the texts.
func (a *analysis) needles(texts []string) (needles []needle) {
	for _, text := range texts {
		needles = append(needles, newNeedle(text, a.fold))
	}
	if texts != nil {
		for _, text := range a.nonASCII {
			needles = append(needles, newNeedle(text, false))
		}
	}
	return needles
}
