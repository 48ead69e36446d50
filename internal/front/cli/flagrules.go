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
)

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

// ifGiven points choice at a flag's value if the flag is given, so that a zero is still a choice.
func ifGiven[T any](cmd *cobra.Command, name string, value *T, choice **T) {
	beforeRun(cmd, func() error {
		if cmd.Flags().Changed(name) {
			*choice = value
		}
		return nil
	})
}

// setByEnv is the annotation of a flag whose value has come from a variable.
const setByEnv = "set by the environment"

// fromEnv has each flag default to a variable: --shell-timeout to ASTRALIS_SHELL_TIMEOUT.
func fromEnv(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		flag := cmd.Flags().Lookup(name)
		variable := "ASTRALIS_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		flag.Usage += " [$" + variable + "]"
		beforeRun(cmd, func() error {
			value := os.Getenv(variable)
			if value == "" || flag.Changed {
				return nil
			}
			if flag.Value.Set(value) != nil {
				return fmt.Errorf("%s is %q, which is not a valid value for --%s", variable, value, name)
			}
			return cmd.Flags().SetAnnotation(name, setByEnv, []string{variable})
		})
	}
}

// positive refuses a limit of zero, which would otherwise mean none.
func positive(cmd *cobra.Command, names ...string) {
	beforeRun(cmd, func() (err error) {
		for _, name := range names {
			flag := cmd.Flags().Lookup(name)
			given := flag.Changed || flag.Annotations[setByEnv] != nil
			n, _ := strconv.ParseFloat(flag.Value.String(), 64) // the flag is a number
			if given && !(n > 0) {                              // so that NaN fails too
				err = errors.Join(err, fmt.Errorf("--%s must be more than 0", name))
			}
		}
		return err
	})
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

// An age is a flag for a duration, which may also be given in days.
type age time.Duration

func (a *age) Type() string   { return "age" }
func (a *age) String() string { return "" } // it has no default

func (a *age) Set(text string) error {
	span, err := time.ParseDuration(text)
	if days, isDays := strings.CutSuffix(text, "d"); isDays {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		span = time.Duration(n) * 24 * time.Hour
	}
	if err != nil || span < 0 {
		return fmt.Errorf("%q is not an age, such as 30d or 12h", text)
	}
	*a = age(span)
	return nil
}
