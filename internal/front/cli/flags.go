package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/sandbox/proxy"
)

// jsonFlag adds --json.
func (a *app) jsonFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().BoolVar(&a.json, "json", false, usage)
}

// engineFlags adds the flags of every command that calls a model.
func (a *app) engineFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.Engine.Model, "model", "", "the default model, as `provider/id`")
	a.limitFlags(cmd)
	fromEnv(cmd, "model")
}

// limitFlags is engineFlags for a command that has its own way to name models.
func (a *app) limitFlags(cmd *cobra.Command) {
	set, engine := cmd.Flags(), &a.Engine
	set.IntVar(&engine.Budget.ModelCalls, "max-model-calls", 0, fmt.Sprintf("the most model calls (default %d for a task)", coder.DefaultModelCalls))
	set.IntVar(&engine.Budget.Tokens, "budget-tokens", 0, "the most tokens to spend")
	set.Float64Var(&engine.Budget.USD, "budget-usd", 0, "the most `dollars` to spend")
	set.IntVar(&a.retries, "retries", 0, fmt.Sprintf("how often to repeat a call after a rate limit or an outage (default %d for a task or a chat)", coder.DefaultRetries))
	set.Var((*seconds)(&engine.StallTimeout), "stall-timeout", "`seconds` of silence that end a model call (default 300)")
	set.IntVar(&engine.MaxAgentDepth, "max-agent-depth", 0, "how deep agents may start agents (default 5)")
	set.StringVar(&engine.Observability, "observability", "", "in place of the setting: leave a trace, and export spans (`on|off`)")
	fromEnv(cmd, "max-model-calls")
}

// agentFlags adds the flags that apply whenever the coding agent works, on a resume too.
func (a *app) agentFlags(cmd *cobra.Command) {
	set, agent := cmd.Flags(), &a.Agent
	set.TextVar(&agent.Mode, "mode", agent.Mode, "what the agent may do unasked: read-only, ask, auto, sandboxed (the usual `mode`, where there is a sandbox) or unbound")
	set.TextVar(&agent.Read, "read-policy", agent.Read, "in place of the mode's `action` for reads: allow, ask or deny")
	set.TextVar(&agent.Write, "write-policy", agent.Write, "in place of the mode's `action` for edits")
	set.TextVar(&agent.Shell, "shell-policy", agent.Shell, "in place of the mode's `action` for commands")
	set.StringArrayVar(&agent.AddDirs, "add-dir", nil, "a `folder` to open to the agent besides the workspace; may be repeated")
	set.BoolVar(&agent.Grants.AllowGit, "allow-git", false, "let commands commit and change branches in the sandbox, unasked; never hooks or config")
	set.StringArrayVar(&agent.Grants.AllowHosts, "allow-host", nil, "let commands connect to `HOST[:PORT]` unasked; may be repeated")
	set.Var((*seconds)(&agent.ShellTimeout), "shell-timeout", "`seconds` after which to end a command that names no timeout (default: after 120 it becomes a background job)")
	set.Func("check", "a `command` that must exit with 0 before the work is done; a failure goes back to the model", func(command string) error {
		agent.Check.Command = command
		return check.Validate(command)
	})
	set.IntVar(&agent.Check.Tries, "check-tries", 0, fmt.Sprintf("how often the model may finish and be checked (default %d)", check.DefaultTries))
	set.Var((*seconds)(&agent.Check.Timeout), "check-timeout", fmt.Sprintf("`seconds` after which the check has failed (default %g)", check.DefaultTimeout.Seconds()))
	set.StringArrayVar(&agent.Protect, "protect", nil, "a `path` or glob to make read-only, for tools and commands alike; may be repeated")
	set.BoolVar(&a.showContext, "show-context", false, "show the size of each request, and what each context cut keeps")
	fromEnv(cmd, "shell-timeout")
	_ = cmd.RegisterFlagCompletionFunc("mode", cobra.FixedCompletions(mode.Names(), cobra.ShellCompDirectiveNoFileComp))
}

// contextFlags adds those that shape the requests of a new task or chat.
func (a *app) contextFlags(cmd *cobra.Command) {
	set, agent := cmd.Flags(), &a.Agent
	set.IntVar(&agent.Context.Tokens, "context-tokens", 0, "the size of the context (default the model's window, or 65536)")
	set.IntVar(&agent.Context.Reserve, "response-reserve", 0, "the tokens of it to keep for the reply (default 4096)")
	set.IntVar(&agent.Context.Bytes, "context-bytes", 0, "the most bytes in a request (default 8 a token)")
	set.IntVar(&agent.Context.SummaryBytes, "summary-bytes", 0, "the most bytes in the summary of what was left out (default 16384, or 4096 for one made without a model)")
	set.StringVar((*string)(&agent.Context.Policy), "context-policy", "", "how to make room: summarize (the usual `policy`), or with no model call, file-references or recency")
	set.StringVar((*string)(&agent.Reasoning), "reasoning", "", "how hard the model thinks: minimal, low, medium, high, xhigh or max (a `level`)")
	set.Float64Var(&a.temperature, "temperature", 0, "the temperature to send (default none)")
	set.IntVar(&a.repairs, "repairs", coder.DefaultRepairs, "how many times in a row to tell the model that its reply was empty, cut off or malformed")
	fromEnv(cmd, "context-tokens", "response-reserve", "context-bytes")
}

// chatFlags adds all those of a command that holds conversations, which show their context by other means.
func (a *app) chatFlags(cmd *cobra.Command) {
	a.engineFlags(cmd)
	a.agentFlags(cmd)
	a.contextFlags(cmd)
	_ = cmd.Flags().MarkHidden("show-context") // it exists
}

// given returns those of the named flags that the user gave, each with its value.
func (a *app) given(names ...string) (words []string) {
	for _, name := range names {
		if flag := a.cmd.Flags().Lookup(name); flag != nil && flag.Changed {
			words = append(words, "--"+name, flag.Value.String())
		}
	}
	return words
}

// again returns the flags that a later command on the run would need, since no journal keeps them.
func (a *app) again() []string {
	words := a.given("retries", "stall-timeout")
	if a.Engine.KeepReplies {
		words = append(words, "--keep-replies")
	}
	if a.target.Workflow != "" {
		words = append(words, "--workflow", a.Abs(a.target.Workflow))
	}
	return words
}

// agentAgain returns the flags that would give a later command the same permissions.
func (a *app) agentAgain() (words []string) {
	if a.Agent.Mode != "" { // the demo chooses one with no flag
		words = []string{"--mode", string(a.Agent.Mode)}
	}
	words = append(words, a.given("read-policy", "write-policy", "shell-policy")...)
	if a.Agent.Grants.AllowGit {
		words = append(words, "--allow-git")
	}
	for _, dir := range a.Agent.AddDirs {
		words = append(words, "--add-dir", dir)
	}
	for _, host := range a.Agent.Grants.AllowHosts {
		words = append(words, "--allow-host", host)
	}
	return words
}

// needs checks the number of arguments, and on a mistake shows what is wanted.
func needs(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing; usage: %s", cmd.UseLine())
		case len(args) > most:
			return fmt.Errorf("there are too many arguments (put quotes around one that has spaces); usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// oneOrTwoUnless is needs(1, 2), with one argument fewer if the flag is set.
func oneOrTwoUnless(flag *bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if *flag {
			return needs(0, 1)(cmd, args)
		}
		return needs(1, 2)(cmd, args)
	}
}

// variableKey is the annotation that names the variable which a flag defaults to.
const variableKey = "variable"

// fromEnv has each flag default to a variable: --shell-timeout to ASTRALIS_SHELL_TIMEOUT.
func fromEnv(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		flag := cmd.Flags().Lookup(name)
		variable := "ASTRALIS_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		flag.Usage += " [$" + variable + "]"
		flag.Annotations = map[string][]string{variableKey: {variable}}
	}
}

// limits are the flags that must be more than 0, since a zero would mean no limit.
var limits = []string{
	"max-model-calls", "budget-tokens", "budget-usd", "stall-timeout", "max-agent-depth", "shell-timeout", "worker-timeout", "drain-timeout", "slots",
	"context-tokens", "response-reserve", "context-bytes", "summary-bytes", "concurrency", "repeat", "check-timeout", "check-tries",
}

// checkFlag gives a flag the value of its variable, if that applies, and refuses a value that it can't have.
func checkFlag(flag *pflag.Flag) error {
	if !flag.Changed {
		variable := strings.Join(flag.Annotations[variableKey], "")
		value := os.Getenv(variable)
		if value == "" {
			return nil
		}
		if flag.Value.Set(value) != nil {
			return fmt.Errorf("%s is %q, which is not a valid value for --%s", variable, value, flag.Name)
		}
	}
	n, _ := strconv.ParseFloat(flag.Value.String(), 64)
	if slices.Contains(limits, flag.Name) && !(n > 0) { // so that NaN fails too
		return fmt.Errorf("--%s must be more than 0", flag.Name)
	}
	return nil
}

// checkFlags checks the flags of the command that is running, and completes the session from them.
func (a *app) checkFlags() (err error) {
	set := a.cmd.Flags()
	set.VisitAll(func(flag *pflag.Flag) { err = errors.Join(err, checkFlag(flag)) })
	err = errors.Join(err,
		oneOf("observability", a.Engine.Observability, "on", "off"),
		oneOf("context-policy", a.Agent.Context.Policy, astralis.Summarize, astralis.KeepFileReferences, astralis.KeepRecent),
		oneOf("reasoning", a.Agent.Reasoning, model.ReasoningLevels()...))
	for i, dir := range a.Agent.AddDirs {
		if !dirs.IsFolder(dir) {
			return fmt.Errorf("--add-dir takes a folder that exists, and %s is not one", dir)
		}
		a.Agent.AddDirs[i] = realpath.Of(dir)
	}
	for _, host := range a.Agent.Grants.AllowHosts {
		if _, err := proxy.ParseHost(host); err != nil {
			return fmt.Errorf("--allow-host: %w", err)
		}
	}
	if set.Changed("retries") {
		a.Engine.Retries = &a.retries
	}
	if set.Changed("temperature") {
		a.Agent.Temperature = &a.temperature
	}
	a.Agent.Repairs = &a.repairs
	switch {
	case err != nil:
		return err
	case !(a.temperature >= 0 && a.temperature <= 2) || a.repairs < 0: // so that NaN fails too
		return errors.New("--temperature must be from 0 to 2, and --repairs 0 or more")
	case a.Cluster.Address == "":
		return a.refuse("needs the address of a Temporal server, as --temporal HOST:PORT", "temporal", "task-queue", "worker-timeout")
	case a.Cluster.Queue == "":
		return a.refuse("is empty: name a queue, or leave the flag out", "task-queue")
	}
	return nil
}

// oneOf refuses a flag's value that is neither empty nor among the choices.
func oneOf[T ~string](name string, value T, choices ...T) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("--%s is %q, and must be one of %q", name, value, choices)
}

// refuse fails if any of the named flags was given.
func (a *app) refuse(why string, names ...string) error {
	if words := a.given(names...); words != nil {
		return fmt.Errorf("%s %s", words[0], why)
	}
	return nil
}

// seconds is a flag for a duration, which is given as a number of seconds.
type seconds time.Duration

func (s *seconds) Type() string { return "float" }

func (s *seconds) String() string {
	return strconv.FormatFloat(time.Duration(*s).Seconds(), 'g', -1, 64)
}

// Set takes a number that is not positive as zero, and one that is huge as thirty years.
func (s *seconds) Set(text string) error {
	n, err := strconv.ParseFloat(text, 64)
	*s = 0
	if n > 0 {
		*s = seconds(math.Round(min(n, 1e9) * float64(time.Second)))
	}
	return err
}

// ageFlag adds a flag for a duration, which may also be given in days.
func ageFlag(cmd *cobra.Command, age *time.Duration, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) (err error) {
		*age, err = time.ParseDuration(text)
		if days, isDays := strings.CutSuffix(text, "d"); isDays {
			var n uint64
			n, err = strconv.ParseUint(days, 10, 16)
			*age = time.Duration(n) * 24 * time.Hour
		}
		if err != nil || *age < 0 {
			return fmt.Errorf("%q is not an age, such as 30d or 12h", text)
		}
		return nil
	})
}
