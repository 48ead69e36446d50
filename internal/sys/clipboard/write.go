// Package clipboard reaches the system's clipboard, through the programs that serve it.
package clipboard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// writeTimeout ends a program whose display does not answer.
const writeTimeout = 3 * time.Second

// writers returns the commands that could put their input on the clipboard here, the best first.
func writers() (commands [][]string) {
	if runtime.GOOS == "darwin" && os.Getenv("SSH_CONNECTION") == "" {
		commands = append(commands, []string{"pbcopy"})
	}
	if os.Getenv("WAYLAND_DISPLAY") != "" {
		commands = append(commands, []string{"wl-copy"})
	}
	if os.Getenv("DISPLAY") != "" {
		commands = append(commands, []string{"xclip", "-selection", "clipboard"}, []string{"xsel", "--clipboard", "--input"})
	}
	if os.Getenv("TMUX") != "" { // by default it ignores a program's OSC 52, but sends its own
		commands = append(commands, []string{"tmux", "load-buffer", "-w", "-"})
	}
	return commands
}

// Write puts text on the clipboard, with the first program that can. It runs none
// from the folders that commands can write to.
func Write(ctx context.Context, text string, writable []string) error {
	failure := errors.New("no program for the clipboard was found, such as wl-copy or xclip")
	for _, command := range writers() {
		path, found := realpath.Program(command[0], writable...)
		if !found {
			continue
		}
		err := pipeTo(ctx, text, path, command[1:])
		if err == nil {
			return nil
		}
		failure = fmt.Errorf("%s failed: %w", command[0], err)
	}
	return failure
}

func pipeTo(ctx context.Context, text, program string, args []string) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin = strings.NewReader(text)
	cmd.SysProcAttr = posix.NewSession() // some leave a process that holds the text, which must outlive the terminal
	cmd.WaitDelay = writeTimeout
	return cmd.Run()
}
