package wire

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/astralis-go/astralis/model"
)

func TestEncodedMessagesAreKeptByConversationAndNotForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		list := make([]string, minKeptItems)
		// send returns where the first item's JSON is.
		send := func(conversation string) *byte {
			req := &model.Request{Origin: model.Origin{RunID: "run", Conversation: conversation}}
			return &NewBody(req, struct{}{}, "messages", list).items[0][0]
		}
		first := send("1")
		if send("2") == first {
			t.Error("another conversation was given the same bytes")
		}
		time.Sleep(keptFor / 2)
		if send("1") != first {
			t.Error("the conversation was encoded again")
		}
		time.Sleep(keptFor + time.Second)
		sent.Lock()
		defer sent.Unlock()
		if len(sent.lists) != 0 {
			t.Errorf("%d idle conversations are still kept", len(sent.lists))
		}
	})
}
