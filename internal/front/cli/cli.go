// Package cli is the astralis command line: its flags, and what it prints. Package session
// does the work. Results go to stdout, and all else to stderr.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/sys/process"
)

// version is set when a release is built.
var version string

// Main runs the command line, and returns its exit status.
func Main(args []string) int { return MainWith(args, nil) }

// MainWith is Main for a program that can reach other machines itself.
func MainWith(args []string, driver *cluster.Driver) int {
	ctx, stop := process.UntilSignal()
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	a := newApp(driver)
	defer a.StopObservers()
	root := a.root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if status, reported := errors.AsType[exitStatus](err); reported {
		return int(status)
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, syscall.EPIPE) {
		printError(err)
	}
	if err != nil && ctx.Err() != nil {
		return statusInterrupted
	}
	return statusOf(err)
}

// Commands returns the tree of commands.
func Commands() *cobra.Command { return newApp(nil).root() }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "astralis",
		Short:         "Run language models in typed Go programs, or as a coding agent, with a record of all they do",
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentPreRunE = a.beforeCommand
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; `%s --help` lists the flags", err, cmd.CommandPath())
	})
	a.opensChat(root, false)
	flags := root.PersistentFlags()
	flags.StringVar(&a.ConfigPath, "config", "", "config `file`, in place of ./astralis.config.json")
	flags.StringVar(&a.RunsDir, "runs-dir", "", "`folder` for journals, in place of the usual ones; for Temporal, also s3://BUCKET/PREFIX")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Work:", []*cobra.Command{
			a.runCommand(),
			a.tuiCommand(),
			a.demoCommand(),
			a.evalCommand(),
			a.workerCommand(),
		}},
		{"Set up:", []*cobra.Command{
			a.initCommand(),
			a.templatesCommand(),
			a.doctorCommand(),
			a.modelsCommand(),
			a.loginCommand(),
			a.logoutCommand(),
			a.settingsCommand(),
			a.trustCommand(),
		}},
		{"Look back:", []*cobra.Command{
			a.runsCommand(),
			a.journalCommand(),
			a.reportCommand(),
			a.diffCommand(),
			a.traceCommand(),
			a.statsCommand(),
		}},
		{"Act on a run (RUN is a journal's path, an id, the start of one, or \"last\"):", []*cobra.Command{
			a.replayCommand(),
			a.resumeCommand(),
			a.undoCommand(),
			a.redoCommand(),
			a.attachCommand(),
			a.cancelCommand(),
			a.answerCommand("approve RUN", "Answer yes to a parked run, and continue it", true),
			a.answerCommand("reject RUN", "Answer no to a parked run, and continue it", false),
		}},
		{"Serve other programs:", []*cobra.Command{
			a.mcpCommand(),
			a.acpCommand(),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "" {
		return info.Main.Version
	}
	return cmp.Or(version, "(devel)")
}
