package astralis

import (
	"reflect"
	"testing"
)

func TestASnapshotAndACloneStayAsTheyWere(t *testing.T) {
	build := func() *Conversation {
		c := new(Conversation)
		c.setHead("first", nil)
		c.prompt("one", 1)
		c.sent(2)
		reply := modelReply{seq: 3}
		reply.Model = "a/model"
		c.addReply(reply)
		return c
	}
	c := build()
	before := c.snapshot()
	clone := c.Clone()
	c.setHead("second", nil)
	c.prompt("two", 1)
	c.sent(4)
	for _, got := range []history{before.restore(), clone.history} {
		if want := build().history; !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
