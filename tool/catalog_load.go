package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/text/clip"
)

// This file is the tool "load_tools", which gives a model definitions from a catalog.

const (
	// maxFound is how many definitions a search gives, and maxNamed how many more matches it names.
	maxFound = 5
	maxNamed = 30
	// maxLoadBytes is the most text in one result, unless one definition has more.
	maxLoadBytes = 24 << 10
)

type loadArgs struct {
	Names []string `json:"names,omitzero" jsonschema_description:"Tools to load. A group's name gives its instructions and list, and waits for it to start."`
	Query string   `json:"query,omitzero" jsonschema_description:"Or keywords to search for"`
}

func (c *Catalog) loader() Tool {
	return typed(LoadTools, "Get the definitions of further tools, to call with "+CallTool+". With no arguments, list them.", c.load)
}

// load runs the tool. It fails only if none of the names stands for anything.
func (c *Catalog) load(ctx context.Context, call Call, args loadArgs) (Result, error) {
	room := min(cmp.Or(call.MaxBytes, maxLoadBytes), maxLoadBytes)
	if len(args.Names) == 0 && strings.TrimSpace(args.Query) == "" {
		return Result{Text: cmp.Or(c.listing(c.groups(), room), "There are no further tools at present.")}, nil
	}
	var wanted []*gate
	var parts, missing []string
	for _, name := range args.Names {
		for _, group := range c.groups() {
			if group.Wait != nil && group.claims(name) && c.gateLike(name) == nil {
				group.Wait(ctx)
			}
		}
		groups := c.groups()
		if i := slices.IndexFunc(groups, func(g Group) bool { return g.Name == name || g.Prefix == name }); i >= 0 {
			parts = append(parts, cmp.Or(c.listing(groups[i:i+1], room/len(args.Names)), name+" has no tools but those that you have."))
		} else if g := c.gateLike(name); g != nil {
			wanted = append(wanted, g)
		} else {
			missing = append(missing, quote(name)+": "+c.whyMissing(name))
		}
	}
	if args.Query != "" {
		found := c.search(args.Query)
		best := min(len(found), maxFound)
		wanted = append(wanted, found[:best]...)
		parts = append(parts, c.aboutSearch(found, best)...)
	}
	if len(wanted) == 0 && len(parts) == 0 {
		return Result{}, errors.New(strings.Join(missing, "\n"))
	}
	remarks := slices.Concat(parts, missing)
	room -= len(strings.Join(remarks, "\n\n"))
	return Result{Text: strings.Join(append(definitions(wanted, room), remarks...), "\n\n")}, ctx.Err()
}

// aboutSearch returns what to say beside the definitions of the best matches.
func (c *Catalog) aboutSearch(found []*gate, best int) (remarks []string) {
	if len(found) == 0 {
		remarks = append(remarks, "No tool matches those words. Try others, or give no arguments for a list.")
	}
	if others := found[best:min(len(found), best+maxNamed)]; len(others) > 0 {
		remarks = append(remarks, "Weaker matches: "+strings.Join(namesOf(others), ", "))
	}
	for _, group := range c.groups() {
		if group.Wait != nil {
			remarks = append(remarks, heading(group))
		}
	}
	return remarks
}

// definitions returns as many whole definitions as fit in room bytes, and at least one. It names the rest.
func definitions(gates []*gate, room int) (parts []string) {
	const lastLineBytes = 300
	for i, g := range gates {
		if slices.Index(gates, g) < i {
			continue
		}
		text := definition(g.tool)
		room -= len(text) + len("\n\n")
		if room < lastLineBytes && i > 0 {
			return append(parts, "No room in this result for: "+clip.Line(strings.Join(namesOf(gates[i:]), ", "), lastLineBytes-50))
		}
		parts = append(parts, text)
	}
	return parts
}

func definition(t Tool) string {
	return fmt.Sprintf("%s\n%s\nArguments: %s", t.Name, strings.TrimSpace(t.Description), t.Parameters)
}

// search returns the tools that have any word of the query, best first. A word counts for
// more in a name than in a description, and for more the fewer tools have it.
func (c *Catalog) search(query string) []*gate {
	var gates []*gate
	for _, group := range c.groups() {
		gates = append(gates, group.Tools.all()...)
	}
	scores := map[*gate]float64{}
	for _, word := range keywords(query) {
		weights := map[*gate]float64{}
		for _, g := range gates {
			if strings.Contains(strings.ToLower(g.tool.Name), word) {
				weights[g] = 3
			} else if strings.Contains(strings.ToLower(g.tool.Description), word) {
				weights[g] = 1
			}
		}
		rarity := math.Log(1 + float64(len(gates))/float64(max(1, len(weights))))
		for g, weight := range weights {
			scores[g] += weight * rarity
		}
	}
	gates = slices.DeleteFunc(gates, func(g *gate) bool { return scores[g] == 0 })
	slices.SortStableFunc(gates, func(a, b *gate) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(len(a.tool.Name), len(b.tool.Name)))
	})
	return gates
}

// keywords returns the first words of a query, in lower case and without the s of a plural.
func keywords(query string) (words []string) {
	const maxWords = 16
	for word := range strings.FieldsFuncSeq(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(word) > 3 {
			word = strings.TrimSuffix(word, "s")
		}
		if len(word) > 1 && len(words) < maxWords {
			words = append(words, word)
		}
	}
	return words
}
