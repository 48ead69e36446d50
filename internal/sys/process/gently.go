package process

// Gently wraps the cause for which a child's context is to end. The child is then ended so that
// its pipelines give up their output, which can take a few seconds. Outside Linux it makes no difference.
func Gently(cause error) error { return gentleCause{cause} }

type gentleCause struct{ error }

func (c gentleCause) Unwrap() error { return c.error }
