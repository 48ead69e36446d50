package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/catalog"
	"github.com/astralis-go/astralis/internal/catalog/upstream"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider"
	"github.com/astralis-go/astralis/provider/chatgpt"
)

func (a *app) modelsCommand(cmd *cobra.Command) {
	var all, refresh bool
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if refresh {
			return a.refreshCatalog(cmd.Context())
		}
		env, err := a.Setup()
		if err != nil {
			return err
		}
		models, err := env.Router.Models(cmd.Context(), all)
		if len(models) == 0 && err == nil {
			_, err = env.Router.Describe(cmd.Context(), "") // says how to get one
		}
		if len(models) == 0 && err != nil {
			return err
		} else if err != nil {
			note("warning: %v", err)
		}
		known, damage := catalog.Open()
		if damage != nil {
			note("warning: %v; `astralis models --refresh` replaces it", damage)
		}
		if a.json {
			return sayJSON(models)
		}
		rows := [][]string{{"MODEL", "WINDOW", "$/M IN", "$/M OUT", ""}}
		for _, m := range models {
			rows = append(rows, modelRow(m))
		}
		if err := sayTable(rows); err != nil {
			return err
		}
		note("The catalog is of %s. `astralis models --refresh` updates it.", dateOf(known.Edition()))
		return nil
	}
	a.jsonFlag(cmd, "print them as JSON")
	cmd.Flags().BoolVar(&all, "all", false, "add the rest of the catalog")
	cmd.Flags().BoolVar(&refresh, "refresh", false, "download the latest catalog of windows and prices, in place of listing")
	cmd.MarkFlagsMutuallyExclusive("all", "refresh")
}

func modelRow(m provider.Model) []string {
	window, input, output := "?", "?", "?"
	if m.ContextWindow > 0 {
		window = fmt.Sprint(m.ContextWindow)
	}
	var notes []string
	if m.Default {
		notes = append(notes, "default")
	} else if !m.Usable {
		notes = append(notes, "no key")
	}
	if m.Price != nil {
		input = fmt.Sprintf("%.4g", m.Price.Input)
		output = fmt.Sprintf("%.4g", m.Price.Output)
	}
	if m.GuessedPrice {
		input = "~" + input
		output = "~" + output
	}
	if m.GuessedFrom != "" {
		notes = append(notes, "guessed from "+m.GuessedFrom)
	}
	if m.Price != nil && len(m.Price.Tiers) > 0 {
		first := slices.MinFunc(m.Price.Tiers, func(a, b model.Tier) int { return a.Above - b.Above })
		notes = append(notes, fmt.Sprintf("%.4g and %.4g above %d", first.Input, first.Output, first.Above))
	}
	return []string{m.Name, window, input, output, strings.Join(notes, ", ")}
}

func (a *app) refreshCatalog(ctx context.Context) error {
	updated, err := upstream.Refresh(ctx)
	if err != nil {
		return fmt.Errorf("the catalog is unchanged: %w", err)
	}
	known, _ := catalog.Open() // a damaged one has just been replaced
	e := known.Edition()
	if a.json {
		return sayJSON(struct {
			Updated bool             `json:"updated"`
			Date    string           `json:"date"`
			Models  int              `json:"models"`
			Sources []catalog.Source `json:"sources"`
		}{updated, dateOf(e), e.Models, []catalog.Source{e.Main, e.Extra}})
	}
	outcome := "The catalog was already the latest"
	if updated {
		outcome = "Updated the catalog"
	}
	return say(fmt.Sprintf("%s: %d models as of %s, from %s %s and %s %s.",
		outcome, e.Models, dateOf(e), e.Main.Name, e.Main.Version, e.Extra.Name, e.Extra.Version))
}

func dateOf(e catalog.Edition) string { return e.Main.Date.UTC().Format(time.DateOnly) }

func (a *app) loginCommand(cmd *cobra.Command) {
	var opts chatgpt.LoginOptions
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return signIn(cmd.Context(), opts) }
	cmd.Flags().BoolVar(&opts.NewAccount, "new-account", false, "sign in to another account than the last one used here")
}

func signIn(ctx context.Context, opts chatgpt.LoginOptions) error {
	account, err := chatgpt.Open(chatgpt.Options{})
	if err != nil {
		return err
	}
	opts.Show = func(link string) {
		note("Continue with ChatGPT. Open this link in a browser on this machine, within five minutes:\n\n%s\n", link)
	}
	who, err := account.Login(ctx, opts)
	if err != nil {
		return err
	}
	return say(fmt.Sprintf("Signed in as %s. `astralis models` lists your plan's models.", cmp.Or(who.Email, who.Subject)))
}

func (a *app) logoutCommand(cmd *cobra.Command) {
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		account, err := chatgpt.Open(chatgpt.Options{})
		if err != nil {
			return err
		}
		switch was, err := account.Logout(cmd.Context()); {
		case err != nil:
			return err
		case !was:
			return say("You were not signed in.")
		}
		return say("Signed out.")
	}
}
