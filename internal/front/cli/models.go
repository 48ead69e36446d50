package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/provider/chatgpt"
)

func (a *app) modelsCommand(cmd *cobra.Command) {
	var all bool
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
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
		if a.json {
			return sayJSON(models)
		}
		rows := [][]string{{"MODEL", "WINDOW", "$/M IN", "$/M OUT", ""}}
		for _, m := range models {
			row := []string{m.Name, "?", "?", "?", ""}
			if m.ContextWindow > 0 {
				row[1] = fmt.Sprint(m.ContextWindow)
			}
			if m.Price != nil {
				row[2], row[3] = fmt.Sprintf("%.4g", m.Price.Input), fmt.Sprintf("%.4g", m.Price.Output)
			}
			if m.Default {
				row[4] = "default"
			} else if !m.Usable {
				row[4] = "no key"
			}
			rows = append(rows, row)
		}
		return sayTable(rows)
	}
	a.jsonFlag(cmd, "print them as JSON")
	cmd.Flags().BoolVar(&all, "all", false, "add the rest of the catalog")
}

func (a *app) loginCommand(cmd *cobra.Command) {
	var opts chatgpt.LoginOptions
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		account, err := chatgpt.Open(chatgpt.Options{})
		if err != nil {
			return err
		}
		opts.Show = func(link string) {
			note("Continue with ChatGPT. Open this link in a browser on this machine, within five minutes:\n\n%s\n", link)
		}
		who, err := account.Login(cmd.Context(), opts)
		if err != nil {
			return err
		}
		return say(fmt.Sprintf("Signed in as %s. `astralis models` lists your plan's models.", cmp.Or(who.Email, who.Subject)))
	}
	cmd.Flags().BoolVar(&opts.NewAccount, "new-account", false, "sign in to another account than the last one used here")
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
