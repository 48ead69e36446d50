package wire

import (
	"net/http"
	"sync"
)

// hangsUp holds the hosts that run llama.cpp. It promises to keep a connection
// alive and then closes it after each stream, which fails a call that follows at once.
var hangsUp sync.Map

var oneShotClient = sync.OnceValue(func() *http.Client { return newClient(false) })

// send makes a request, on a connection of its own if the host needs that.
func send(req *http.Request) (*http.Response, error) {
	if _, ok := hangsUp.Load(req.URL.Host); ok {
		return oneShotClient().Do(req)
	}
	resp, err := Client().Do(req)
	if err == nil && resp.Header.Get("Server") == "llama.cpp" {
		hangsUp.Store(req.URL.Host, true)
	}
	return resp, err
}
