// Manual writes the reference for the commands, from the commands themselves.
//
//	go run ./internal/dev/manual > docs/commands.md
//	go run ./internal/dev/manual DIR    # man pages and shell completions, for a release
package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/astralis-go/astralis/internal/front/cli"
)

//go:embed introduction.md
var introduction string

func main() {
	if len(os.Args) < 2 {
		fmt.Print(reference())
	} else if err := writeRelease(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func reference() string {
	page := &page{explained: map[string]bool{}}
	page.WriteString(introduction)
	cobra.EnableCommandSorting = false
	page.describe(cli.Commands())
	return page.String()
}

type page struct {
	strings.Builder
	explained map[string]bool // flags, by name and usage
}

// describe adds a section for a command, and for each one under it. A flag that an
// earlier section explains is only named.
func (p *page) describe(cmd *cobra.Command) {
	fmt.Fprintf(p, "\n## %s\n\n", cmd.CommandPath())
	fmt.Fprintf(p, "```text\n%s\n\n%s\n```\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"), strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+".")))
	heading := "\n| Flag | |\n| --- | --- |\n"
	var again []string
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		switch {
		case flag.Hidden:
		case p.explained[flag.Name+usage]:
			again = append(again, "`--"+flag.Name+"`")
		default:
			row := fmt.Sprintf("`%s`\t%s", strings.TrimSpace("--"+flag.Name+" "+value), usage)
			fmt.Fprintf(p, "%s| %s |\n", heading, strings.NewReplacer("|", `\|`, "\t", " | ").Replace(row))
			heading = ""
			p.explained[flag.Name+usage] = true
		}
	})
	if len(again) > 0 {
		fmt.Fprintf(p, "\nAs above: %s.\n", strings.Join(again, ", "))
	}
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			p.describe(child)
		}
	}
}

func writeRelease(dir string) error {
	root := cli.Commands()
	root.DisableAutoGenTag = true
	for _, folder := range []string{"man", "completions"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o755); err != nil {
			return err
		}
	}
	return errors.Join(
		writeManPages(root, filepath.Join(dir, "man")),
		root.GenBashCompletionFileV2(filepath.Join(dir, "completions", "astralis.bash"), true),
		root.GenZshCompletionFile(filepath.Join(dir, "completions", "astralis.zsh")),
		root.GenFishCompletionFile(filepath.Join(dir, "completions", "astralis.fish"), true),
	)
}

func writeManPages(cmd *cobra.Command, dir string) error {
	var page bytes.Buffer
	zipped := gzip.NewWriter(&page)
	name := strings.ReplaceAll(cmd.CommandPath(), " ", "-") + ".1.gz"
	err := errors.Join(
		doc.GenMan(cmd, &doc.GenManHeader{Source: "Astralis", Manual: "Astralis"}, zipped),
		zipped.Close(),
		os.WriteFile(filepath.Join(dir, name), page.Bytes(), 0o644),
	)
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			err = errors.Join(err, writeManPages(child, dir))
		}
	}
	return err
}
