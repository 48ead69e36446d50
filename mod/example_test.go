package mod_test

import (
	"context"
	"time"

	"github.com/astralis-go/astralis/mod"
	"github.com/astralis-go/astralis/tool"
)

// This mod lets the chat's model tell the time.
func ExampleMain() {
	type place struct {
		Zone string `json:"zone" jsonschema:"description=A name such as Europe/Oslo"`
	}
	clock := tool.Func("clock", "Tell the time in a time zone.", func(_ context.Context, p place) (string, error) {
		zone, err := time.LoadLocation(p.Zone)
		if err != nil {
			return "", err
		}
		return time.Now().In(zone).Format(time.RFC1123), nil
	})
	mod.Main(mod.Mod{Tools: []tool.Tool{clock}})
}
