package cli_test

import (
	"bufio"
	"bytes"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/chatgpttest"
	"github.com/astralis-go/astralis/internal/dev/clitest"
	"github.com/astralis-go/astralis/provider/chatgpt"
)

func TestAPlanIsUsableFromLoginToLogout(t *testing.T) {
	t.Parallel()
	server := chatgpttest.NewServer()
	defer server.Close()
	u := &user{t, clitest.NewBareUser(t, chatgpt.ServerVariable+"="+server.URL)}

	var stdout bytes.Buffer
	login := u.command("login")
	login.Stdout = &stdout
	stderr, err := login.StderrPipe()
	u.check(err)
	u.check(login.Start())
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "http") {
			u.check(chatgpttest.Browse(lines.Text()))
		}
	}
	u.check(login.Wait())

	for _, c := range []struct{ got, want string }{
		{stdout.String(), "Signed in as " + chatgpttest.Email},
		{u.run("models"), "chatgpt/" + chatgpttest.Model},
		{u.run("run", "say hello", "--json"), `"type":"run_end"`},
		{u.run("logout"), "Signed out"},
		{u.run("logout"), "not signed in"},
	} {
		if !strings.Contains(c.got, c.want) {
			t.Errorf("got %q, want it to have %q", c.got, c.want)
		}
	}
	if out, err := u.command("run", "say hello").CombinedOutput(); err == nil || !bytes.Contains(out, []byte("no model is set up")) {
		t.Errorf("after logout, a task gave %v: %s", err, out)
	}
}
