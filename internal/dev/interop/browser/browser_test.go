// Package browser_test opens the pages of "astralis report" in Chromium.
package browser_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/view/report"
	"github.com/astralis-go/astralis/journal"
)

var screenshots = flag.String("screenshots", "", "a folder to save pictures of the pages in")

func written(t testing.TB, run *journal.Run) []byte {
	t.Helper()
	var page bytes.Buffer
	if err := report.Write(&page, run, 0); err != nil {
		t.Fatal(err)
	}
	return page.Bytes()
}

type browser struct{ ctx context.Context }

func startBrowser(t testing.TB) browser {
	program := need.Program(t, "chromium")
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.NoSandbox,
		chromedp.WSURLReadTimeout(time.Minute), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return browser{ctx}
}

// A tab shows one report. Its test fails if the page makes a request or logs anything.
type tab struct {
	testing.TB
	ctx context.Context
}

func (b browser) open(t testing.TB, page []byte) tab {
	file := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(file, page, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := chromedp.NewContext(b.ctx)
	var watchers sync.WaitGroup
	t.Cleanup(func() { cancel(); watchers.Wait() })
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	watchers.Go(func() {
		for m, err := range messages {
			if err == nil {
				t.Errorf("the page logged: %s (line %d)", m.Text, m.Line)
			}
		}
	})
	watchers.Go(func() {
		for r, err := range requests {
			if err == nil && !strings.HasSuffix(r.Request.URL, "/report.html") && !strings.HasPrefix(r.Request.URL, "data:") {
				t.Errorf("the page asked for %s", r.Request.URL)
			}
		}
	})
	p := tab{t, ctx}
	p.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate("file://"+file))
	return p
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

func (p tab) eval(expression string) string {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatal(err)
	}
	return value
}

// shows waits for an element to show all the given texts.
func (p tab) shows(selector string, texts ...string) {
	p.Helper()
	for _, want := range texts {
		for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
			got := p.eval(fmt.Sprintf("document.querySelector(%q)?.innerText", selector))
			if strings.Contains(got, want) {
				break
			}
			if time.Since(began) > 30*time.Second {
				p.Fatalf("%s does not show %q:\n%.600s", selector, want, got)
			}
		}
	}
}

func (p tab) click(selector string) { p.Helper(); p.do(chromedp.Click(chromedp.CSS(selector))) }
func (p tab) press(keys string)     { p.Helper(); p.do(chromedp.KeyEvent(keys)) }

// filter types text after the shortcut, which is sent as one event so that the page can swallow it.
func (p tab) filter(text string) {
	p.Helper()
	if _, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"}); err != nil {
		p.Fatal(err)
	}
	p.press(text)
}

// looks checks the page at a width and in a colour scheme, and saves a picture if asked to.
func (p tab) looks(name string, width int64, scheme string) {
	p.Helper()
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}); err != nil {
		p.Fatal(err)
	}
	p.do(chromedp.EmulateViewport(width, 700))
	p.eval("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
	if p.eval("document.documentElement.scrollWidth > innerWidth") != "false" {
		p.Errorf("the page scrolls sideways at %d pixels", width)
	}
	if p.eval(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128 ? "dark" : "light"`) != scheme {
		p.Errorf("the page is not %s", scheme)
	}
	if *screenshots == "" {
		return
	}
	picture, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), picture, 0o600)
	}
	if err != nil {
		p.Fatal(err)
	}
}
