package astralis

// prepareGateway tells the gateway how to fit an agent whose answer is a T to a
// fallback, and which replies from the cache it can do with.
func prepareGateway[T any](a *agent) {
	a.fallback.refit = func() (err error) {
		a.tune()
		if a.askedForFormat {
			a.frame(nil)
		} else {
			a.frame(a.tools)
		}
		a.window, err = a.Context.window(a.info, a.options.MaxTokens)
		return err
	}
	// A reply that was repaired is reused with its repair, since the later requests hold both.
	a.reuse.accepts = func(reply modelReply) bool {
		if a.repairs < a.maxRepairs {
			return true
		}
		problem := a.checkUsable(reply)
		if problem == nil && a.isFinal(reply) {
			_, problem = answerOf[T](a.asker, reply)
		}
		return problem == nil
	}
}
