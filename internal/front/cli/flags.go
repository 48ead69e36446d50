package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/model"
)

// engineFlags are those of every command that calls a model.
type engineFlags struct {
	set          *pflag.FlagSet
	model        string
	budget       astralis.Budget
	retries      int
	stallSeconds float64
	agentDepth   int
	observed     string
	// elsewhere is true if a worker has the run, and so is the one to observe it.
	elsewhere bool
}

func (f *engineFlags) register(cmd *cobra.Command) {
	f.set = cmd.Flags()
	f.set.StringVar(&f.model, "model", "", "the default model, as `provider/id`")
	f.registerLimits(cmd)
	fromEnv(cmd, "model")
}

// registerLimits is for a command that has its own way to name models.
func (f *engineFlags) registerLimits(cmd *cobra.Command) {
	f.set = cmd.Flags()
	f.set.IntVar(&f.budget.ModelCalls, "max-model-calls", 0, fmt.Sprintf("the most model calls (default %d for a task)", coder.DefaultModelCalls))
	f.set.IntVar(&f.budget.Tokens, "budget-tokens", 0, "the most tokens to spend")
	f.set.Float64Var(&f.budget.USD, "budget-usd", 0, "the most `dollars` to spend")
	f.set.IntVar(&f.retries, "retries", 0, fmt.Sprintf("how often to repeat a call after a rate limit or an outage (default %d for a task or a chat)", coder.DefaultRetries))
	f.set.Float64Var(&f.stallSeconds, "stall-timeout", 0, "`seconds` of silence that end a model call (default 300)")
	f.set.IntVar(&f.agentDepth, "max-agent-depth", 0, "how deep agents may start agents (default 5)")
	f.set.StringVar(&f.observed, "observability", "", "in place of the setting: leave a trace, and export spans (`on|off`)")
	oneOf(cmd, "observability", "on", "off")
	fromEnv(cmd, "max-model-calls")
	positive(cmd, "max-model-calls", "budget-tokens", "budget-usd", "stall-timeout", "max-agent-depth")
}

// options returns the engine's. A flag outranks the budget of a run that is
// being resumed, which outranks the config.
func (f *engineFlags) options(env *setup.Env, was astralis.Budget) astralis.Options {
	opts := env.RunOptions()
	opts.Model, opts.StallTimeout, opts.MaxAgentDepth = f.model, seconds(f.stallSeconds), f.agentDepth
	opts.Budget = f.budget.Or(was).Or(opts.Budget)
	if f.set.Changed("retries") {
		opts.Retries = f.retries
	}
	if !f.elsewhere {
		opts.OnEvent = observerFor(env, f.observed)
	}
	return opts
}

// agentRetries are the retries of the coding agent, whose default is not a workflow's.
func (f *engineFlags) agentRetries(env *setup.Env) int {
	switch {
	case f.set.Changed("retries"):
		return f.retries
	case env.Config.RetriesGiven:
		return env.Config.Retries
	}
	return coder.DefaultRetries
}

// agentOptions is options for a run of the coding agent.
func (f *engineFlags) agentOptions(env *setup.Env, was astralis.Budget) astralis.Options {
	opts := f.options(env, was)
	opts.Retries = f.agentRetries(env)
	return opts
}

// again returns the flags that a later command on the run would need, since no journal keeps them.
func (f *engineFlags) again() (flags []string) {
	for _, name := range []string{"retries", "stall-timeout"} {
		if flag := f.set.Lookup(name); flag.Changed {
			flags = append(flags, "--"+name, flag.Value.String())
		}
	}
	return flags
}

func seconds(n float64) time.Duration { return time.Duration(min(n, 1e9) * float64(time.Second)) }

// agentFlags are those of the coding agent.
type agentFlags struct {
	mode               mode.Mode
	read, write, shell mode.Action
	addDirs            []string
	shellSeconds       float64
	showContext        bool
	// These are fixed when a task starts.
	context     astralis.ContextLimits
	reasoning   string
	temperature *float64 // nil unless it is given
	repairs     *int
}

// register adds the flags that apply whenever the agent works, on a resume too.
func (f *agentFlags) register(cmd *cobra.Command) {
	set := cmd.Flags()
	set.TextVar(&f.mode, "mode", f.mode, "what the agent may do unasked: read-only, ask, auto, sandboxed (the usual `mode`, where there is a sandbox) or unbound")
	set.TextVar(&f.read, "read-policy", f.read, "in place of the mode's `action` for reads: allow, ask or deny")
	set.TextVar(&f.write, "write-policy", f.write, "in place of the mode's `action` for edits")
	set.TextVar(&f.shell, "shell-policy", f.shell, "in place of the mode's `action` for commands")
	set.StringArrayVar(&f.addDirs, "add-dir", nil, "a `folder` to open to the agent besides the workspace; may be repeated")
	beforeRun(cmd, f.resolveAddDirs)
	set.Float64Var(&f.shellSeconds, "shell-timeout", 0, "`seconds` for a command that names no timeout (default 120)")
	set.BoolVar(&f.showContext, "show-context", false, "show the size of each request, and what each context cut keeps")
	fromEnv(cmd, "shell-timeout")
	positive(cmd, "shell-timeout")
	_ = cmd.RegisterFlagCompletionFunc("mode", cobra.FixedCompletions(strings.Fields(strings.Trim(fmt.Sprint(mode.All()), "[]")), cobra.ShellCompDirectiveNoFileComp))
}

// resolveAddDirs replaces each added folder with its real path.
func (f *agentFlags) resolveAddDirs() error {
	for i, dir := range f.addDirs {
		path, err := filepath.Abs(dir)
		if err != nil {
			return err
		}
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			return fmt.Errorf("--add-dir takes a folder that exists, and %s is not one", dir)
		}
		f.addDirs[i] = dirs.Real(path)
	}
	return nil
}

// registerContext adds those that shape the requests of a new task or chat.
func (f *agentFlags) registerContext(cmd *cobra.Command) {
	set := cmd.Flags()
	set.IntVar(&f.context.Tokens, "context-tokens", 0, "the size of the context (default the model's window, or 65536)")
	set.IntVar(&f.context.Reserve, "response-reserve", 0, "the tokens of it to keep for the reply (default 4096)")
	set.IntVar(&f.context.Bytes, "context-bytes", 0, "the most bytes in a request (default 8 a token)")
	set.IntVar(&f.context.SummaryBytes, "summary-bytes", 0, "the most bytes in the summary of what was left out (default 16384, or 4096 for one made without a model)")
	set.StringVar((*string)(&f.context.Policy), "context-policy", "", "how to make room: summarize (the usual `policy`), or with no model call, file-references or recency")
	set.StringVar(&f.reasoning, "reasoning", "", "how hard the model thinks: minimal, low, medium, high, xhigh or max (a `level`)")
	temperature := set.Float64("temperature", 0, "the temperature to send (default none)")
	repairs := set.Int("repairs", coder.DefaultRepairs, "how many times in a row to tell the model that its reply was empty, cut off or malformed")
	beforeRun(cmd, func() error {
		if !(*temperature >= 0 && *temperature <= 2) || *repairs < 0 { // so that NaN fails too
			return errors.New("--temperature must be from 0 to 2, and --repairs 0 or more")
		}
		if set.Changed("temperature") {
			f.temperature = temperature
		}
		f.repairs = repairs
		return nil
	})
	fromEnv(cmd, "context-tokens", "response-reserve", "context-bytes")
	positive(cmd, "context-tokens", "response-reserve", "context-bytes", "summary-bytes")
	oneOf(cmd, "context-policy", astralis.Summarize, astralis.KeepFileReferences, astralis.KeepRecent)
	oneOf(cmd, "reasoning", model.ReasoningLevels()...)
}

// permissions come from the flags and the user's settings, and never from a project or a journal.
func (f *agentFlags) permissions(env *setup.Env) (p mode.Permissions, shellByDefault bool) {
	chosen := cmp.Or(f.mode, env.Settings.Mode)
	p = cmp.Or(chosen, mode.Sandboxed).Permissions()
	p.Read = cmp.Or(f.read, p.Read)
	p.Write = cmp.Or(f.write, p.Write)
	if chosen == "" && (p.Read != mode.Allow || p.Write != mode.Allow) {
		p.Shell = mode.AskFirst // a command could do what the user has just restricted
	}
	p.Shell = cmp.Or(f.shell, p.Shell)
	return p, chosen == "" && f.shell == ""
}

func (f *agentFlags) options(env *setup.Env, shelf runs.Shelf) coder.Options {
	permissions, shellByDefault := f.permissions(env)
	return coder.Options{
		Shelf: shelf, Permissions: permissions, ShellByDefault: shellByDefault,
		Settings: env.Settings, AddDirs: f.addDirs, ShellTimeout: seconds(f.shellSeconds),
		Context: f.context, Reasoning: model.Reasoning(f.reasoning), Temperature: f.temperature, Repairs: f.repairs,
		MCPServers: env.Config.MCPServers,
		Warn:       func(err error) { note("warning: %v", err) },
	}
}

// again returns the flags that would give a later command the same permissions.
func (f *agentFlags) again() (flags []string) {
	for _, flag := range [][2]string{{"--mode", string(f.mode)}, {"--read-policy", string(f.read)}, {"--write-policy", string(f.write)}, {"--shell-policy", string(f.shell)}} {
		if flag[1] != "" {
			flags = append(flags, flag[:]...)
		}
	}
	for _, dir := range f.addDirs {
		flags = append(flags, "--add-dir", dir)
	}
	return flags
}

// beforeRun adds a check to those made once the flags are parsed.
func beforeRun(cmd *cobra.Command, check func() error) {
	earlier := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if earlier != nil {
			if err := earlier(cmd, args); err != nil {
				return err
			}
		}
		return check()
	}
}

// fromEnv has each flag default to a variable: --shell-timeout to ASTRALIS_SHELL_TIMEOUT.
func fromEnv(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		flag, variable := cmd.Flags().Lookup(name), variableOf(name)
		flag.Usage += " [$" + variable + "]"
		beforeRun(cmd, func() error {
			if value := os.Getenv(variable); value != "" && !flag.Changed && flag.Value.Set(value) != nil {
				return fmt.Errorf("%s is %q, which is not a valid value for --%s", variable, value, name)
			}
			return nil
		})
	}
}

// positive refuses a limit of zero, which would otherwise mean none.
func positive(cmd *cobra.Command, names ...string) {
	beforeRun(cmd, func() (err error) {
		for _, name := range names {
			flag := cmd.Flags().Lookup(name)
			given := flag.Changed || os.Getenv(variableOf(name)) != "" && strings.Contains(flag.Usage, variableOf(name))
			if n, _ := strconv.ParseFloat(flag.Value.String(), 64); given && !(n > 0) { // so that NaN fails too
				err = errors.Join(err, fmt.Errorf("--%s must be more than 0", name))
			}
		}
		return err
	})
}

func variableOf(flag string) string {
	return "ASTRALIS_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

func oneOf[T ~string](cmd *cobra.Command, name string, choices ...T) {
	beforeRun(cmd, func() error {
		if value := cmd.Flags().Lookup(name).Value.String(); value != "" && !slices.Contains(choices, T(value)) {
			return fmt.Errorf("--%s is %q, and must be one of %q", name, value, choices)
		}
		return nil
	})
}

// refuse fails if any of the named flags was given.
func refuse(cmd *cobra.Command, why string, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s %s", name, why)
		}
	}
	return nil
}
