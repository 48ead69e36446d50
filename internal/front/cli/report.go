package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/view/report"
	"github.com/astralis-go/astralis/journal"
)

func (a *app) reportCommand() *cobra.Command {
	var out string
	var open bool
	cmd := &cobra.Command{
		Use:   "report RUN",
		Short: "Write a run as one self-contained HTML page",
		RunE: func(cmd *cobra.Command, args []string) error {
			if out == "-" && open {
				return errors.New("--open needs a file, and --out - writes none")
			}
			run, _, err := a.Load(cmd.Context(), args[0])
			switch {
			case err != nil:
				return err
			case out == "-":
				return report.Write(os.Stdout, run)
			case out == "":
				out = "run-" + filepath.Base(run.ID) + ".html"
			}
			if err := saveReport(out, run); err != nil {
				return err
			}
			if open {
				openInBrowser(out)
			}
			return say(out)
		},
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "the `file` to write, or - for stdout (default run-ID.html)")
	cmd.Flags().BoolVar(&open, "open", false, "open it in your browser")
	a.takesRuns(cmd, 1, 1)
	return cmd
}

func saveReport(path string, run *journal.Run) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		if _, err := journal.Peek(path); err == nil {
			return fmt.Errorf("%s is a journal, and the report would replace it: give --out another file", path)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600) // as private as the journal
	if err != nil {
		return err
	}
	return errors.Join(report.Write(f, run), f.Close())
}

// openInBrowser does not wait, since the opener may last as long as the browser.
func openInBrowser(path string) {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if err := exec.Command(opener, path).Start(); err != nil {
		note("warning: the report is written, but you will have to open it yourself: %v", err)
	}
}
