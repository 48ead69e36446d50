package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/postgres"
)

// databaseKey is the annotation of a command that works on a database. Those that read runs all do.
const databaseKey = "uses a database"

// usesDatabase marks a command as one that takes --runs-dir postgres://….
func (a *app) usesDatabase(cmd *cobra.Command) {
	if cmd.Annotations == nil {
		cmd.Annotations = map[string]string{}
	}
	cmd.Annotations[databaseKey] = "yes"
}

// databaseEnv gives a process in the background the whole URL, since anyone can read its arguments.
const databaseEnv = "ASTRALIS_DETACHED_DATABASE"

// A database is the one that --runs-dir names.
type database struct {
	*postgres.Store
	// url has the password.
	url string
}

// openDatabase connects to the database that --runs-dir names, if it names one.
func (a *app) openDatabase(args []string) error {
	_, works := a.cmd.Annotations[databaseKey]
	switch {
	case works && slices.ContainsFunc(args, runs.IsDatabaseURL):
		return errors.New("a database's URL goes after --runs-dir, and a run in it is named by its id")
	case !runs.IsDatabase(a.RunsDir):
		return nil
	case !works:
		return fmt.Errorf("`%s` does not work on a database, which keeps only the runs of workflows: leave --runs-dir out, or give it a folder", a.cmd.CommandPath())
	case a.Cluster.HasWorkers():
		return errors.New("the runs of --temporal are kept in a shared folder or on S3: leave it out to use the database")
	}
	url := cmp.Or(os.Getenv(databaseEnv), a.RunsDir)
	_ = os.Unsetenv(databaseEnv) // the name is valid
	address, err := runs.ParseAddress(url)
	if err != nil {
		return err
	}
	db, err := postgres.Open(a.cmd.Context(), url)
	if err != nil {
		return err
	}
	a.database = &database{db, url}
	a.storeURL = address.Shown
	a.Engine.Secrets = address.Secrets
	return a.Use(db)
}

func (a *app) closeDatabase() {
	if a.database != nil {
		a.database.Close()
	}
}

// ownCommand returns this process's arguments and environment for another, with any password moved to the latter.
func (a *app) ownCommand() (args, env []string) {
	if a.database == nil {
		return os.Args, os.Environ()
	}
	for _, arg := range os.Args {
		args = append(args, strings.Replace(arg, a.database.url, a.storeURL, 1))
	}
	return args, append(os.Environ(), databaseEnv+"="+a.database.url)
}
