package web_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/astralis-go/astralis/sandbox/proxy"
	"github.com/astralis-go/astralis/tool"
	"github.com/astralis-go/astralis/tool/web"
)

func ExampleReader() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<h1>Tides</h1><script>track()</script><p>High water is at <b>noon</b>.")
	}))
	defer site.Close()
	host, _ := proxy.ParseHost(site.Listener.Addr().String())

	gate := &proxy.Gate{Allowed: func() []proxy.Host { return []proxy.Host{host} }}
	fetch := tool.Fetch(web.Reader{Transport: gate}.Get)
	tools, err := tool.NewSet(tool.Policy{"fetch": tool.PatternRule{Arg: "url", Patterns: []string{`https?://.*`}}}, fetch)
	if err != nil {
		log.Print(err)
		return
	}

	// An agent would make this call.
	call, err := tools.Admit("fetch", fmt.Appendf(nil, `{"url":%q}`, site.URL))
	if err != nil {
		log.Print(err)
		return
	}
	result, err := call.Tool.Run(context.Background(), tool.Call{Args: call.Args})
	fmt.Println(result.Text, err)
	// Output:
	// # Tides
	//
	// High water is at noon. <nil>
}
