package clipboard

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"os"
	"os/exec"
	"runtime"

	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// A reader is a command that prints the clipboard's image as a PNG, in some encoding.
type reader struct {
	command []string
	decode  func([]byte) ([]byte, error)
}

const powershell = `Add-Type -AssemblyName System.Windows.Forms; $s = New-Object IO.MemoryStream; ` +
	`[Windows.Forms.Clipboard]::GetImage().Save($s, [Drawing.Imaging.ImageFormat]::Png); [Convert]::ToBase64String($s.ToArray())`

// readers returns those that suit the desktop, the likeliest first.
func readers() (all []reader) {
	plain := func(out []byte) ([]byte, error) { return out, nil }
	if runtime.GOOS == "darwin" {
		all = append(all, reader{[]string{"osascript", "-e", "the clipboard as «class PNGf»"}, fromAppleScript})
	}
	if os.Getenv("WAYLAND_DISPLAY") != "" {
		all = append(all, reader{[]string{"wl-paste", "--no-newline", "--type", "image/png"}, plain})
	}
	if os.Getenv("DISPLAY") != "" {
		all = append(all, reader{[]string{"xclip", "-selection", "clipboard", "-target", "image/png", "-out"}, plain})
	}
	if os.Getenv("WSL_DISTRO_NAME") != "" {
		all = append(all, reader{[]string{"powershell.exe", "-NoProfile", "-STA", "-Command", powershell}, fromBase64})
	}
	return all
}

func fromAppleScript(out []byte) ([]byte, error) {
	out = bytes.TrimPrefix(bytes.TrimSpace(out), []byte("«data PNGf"))
	return hex.AppendDecode(nil, bytes.TrimSuffix(out, []byte("»")))
}

func fromBase64(out []byte) ([]byte, error) {
	return base64.StdEncoding.AppendDecode(nil, bytes.TrimSpace(out))
}

// Image returns the clipboard's image as a PNG. An error says what to do instead.
// It runs no program from the folders that commands can write to.
func Image(ctx context.Context, writable []string) ([]byte, error) {
	all := readers()
	if len(all) == 0 {
		return nil, errors.New("there is no clipboard here, as over SSH; name the image's file with @")
	}
	why := errors.New("it takes wl-paste or xclip to read the clipboard; install one, or drag the file here")
	for _, r := range all {
		program, found := realpath.Program(r.command[0], writable...)
		if !found {
			continue
		}
		out, err := exec.CommandContext(ctx, program, r.command[1:]...).Output()
		if err == nil {
			out, err = r.decode(out)
		}
		if err == nil && bytes.HasPrefix(out, []byte("\x89PNG")) {
			return out, nil
		}
		why = errors.New("the clipboard has no image; paste text with your terminal's own key")
	}
	return nil, why
}
