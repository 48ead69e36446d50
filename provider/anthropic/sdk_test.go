package anthropic_test

import "testing"

func TestTheSDKIsServedTheSameReply(t *testing.T) { protocol.WantRecordedReply(t) }
