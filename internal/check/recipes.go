package check

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/sys/dirs"
)

// This file finds the commands behind a target of make, or a script of package.json.

// recipes returns the lines that a program would run for its arguments, as far as they can be read.
func (f *finder) recipes(program string, args []string) (lines []string) {
	switch program {
	case "make":
		names := []string{"Makefile", "makefile", "GNUmakefile"}
		if i := slices.Index(args, "-f"); i >= 0 && i+1 < len(args) {
			names = args[i+1 : i+2]
		}
		for _, text := range f.readAll(names...) {
			lines = append(lines, makeRecipes(text, args)...)
		}
	case "npm", "pnpm", "yarn", "bun":
		for _, text := range f.readAll("package.json") {
			lines = append(lines, packageScripts(text, args)...)
		}
	}
	return lines
}

// targets takes in those of make's that are named as checks are. A new file of that name would have make run nothing.
func (f *finder) targets(args []string) {
	for _, word := range args {
		for _, name := range f.paths(word) {
			if isNamedAsCheck(name) && !dirs.Exists(filepath.Join(f.workspace, name)) {
				f.add(name)
			}
		}
	}
}

// readAll returns the text of each file that the words may name.
func (f *finder) readAll(words ...string) (texts []string) {
	for _, word := range words {
		for _, name := range f.paths(word) {
			texts = append(texts, f.read(name))
		}
	}
	return texts
}

// packageScripts returns the scripts that the arguments name, with those that run before and after them.
func packageScripts(packageJSON string, args []string) (lines []string) {
	scripts := gjson.Get(packageJSON, "scripts").Map()
	for _, name := range args {
		if name == "t" {
			name = "test"
		}
		lines = append(lines, scripts["pre"+name].Str, scripts[name].Str, scripts["post"+name].Str)
	}
	return lines
}

var (
	makeRule     = regexp.MustCompile(`^([^\s:=#][^:=#]*)::?([^=].*)?$`)
	makeVariable = regexp.MustCompile(`^(\w+)\s*[:?]*=\s*(.*)$`)
)

// makeRecipes returns the lines of the targets among the arguments, or else of the first, and of all that they need.
func makeRecipes(makefile string, args []string) (lines []string) {
	needs := map[string][]string{}
	recipes := map[string][]string{}
	variables := []string{"$$", "$", "$(MAKE)", "make"}
	var all, current []string
	for line := range strings.SplitSeq(strings.ReplaceAll(makefile, "\\\n", " "), "\n") {
		if strings.HasPrefix(line, "\t") {
			for _, target := range current {
				recipes[target] = append(recipes[target], strings.TrimLeft(line, "\t @-+"))
			}
		} else if match := makeVariable.FindStringSubmatch(line); match != nil {
			variables = append(variables, "$("+match[1]+")", match[2], "${"+match[1]+"}", match[2])
		} else if match := makeRule.FindStringSubmatch(line); match != nil && !strings.HasPrefix(line, ".") {
			current = strings.Fields(match[1])
			all = append(all, current...)
			needed, inline, _ := strings.Cut(match[2], ";")
			for _, target := range current {
				needs[target] = append(needs[target], strings.Fields(needed)...)
				recipes[target] = append(recipes[target], inline)
			}
		}
	}

	targets := slices.DeleteFunc(slices.Clone(args), func(word string) bool { return !slices.Contains(all, word) })
	if len(targets) == 0 {
		targets = slices.Clone(all[:min(1, len(all))])
	}
	expand := strings.NewReplacer(variables...)
	for i := 0; i < len(targets); i++ { // it grows
		for _, line := range recipes[targets[i]] {
			lines = append(lines, expand.Replace(line))
		}
		for _, needed := range needs[targets[i]] {
			if !slices.Contains(targets, needed) {
				targets = append(targets, needed)
			}
		}
	}
	return lines
}
