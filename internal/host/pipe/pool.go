package pipe

import "sync"

// A pool runs each job at once, in a goroutine that an earlier one has finished
// with if there is one. A new goroutine must first grow its stack, which would be
// a tenth of the cost of a call.
type pool struct {
	jobs    chan func()
	workers sync.WaitGroup
}

func (p *pool) do(job func()) {
	select {
	case p.jobs <- job:
	default:
		p.workers.Go(func() {
			job()
			for job := range p.jobs {
				job()
			}
		})
	}
}

// close returns when every job has ended.
func (p *pool) close() {
	close(p.jobs)
	p.workers.Wait()
}
