package temporal_test

import (
	"path/filepath"
	"strings"
)

// typedValues sends exact numbers, dates, one-of and conversations to a worker and back.
func typedValues(s *site) {
	const input = `[{"text":"Bill 1","limit":12345678901234567890.10},{"text":"Bill 2","limit":1.50}]`
	s.model.SetScript(`answer {"due":"2027-02-30","total":1,"paid":{"cash":{}}}
answer {"due":"2027-03-01","total":-1,"paid":{"cash":{}}}
answer {"due":"2027-03-01","total":90071992547409931.10,"paid":{"card":"4242"}}`)
	s.workflow = filepath.Join(filepath.Dir(s.workflow), "typed.go")
	local := s.astralis("run", s.workflow, "--input", input, "--runs-dir", filepath.Join(s.dir, "local")).exits(s.T, 0)

	s.worker()
	output := s.run(input).exits(s.T, 0, "9 model calls")
	equal(s.T, output, local)
	for part, times := range map[string]int{
		`"limit": 12345678901234567890.10`: 1,
		`"limit": 1.50`:                    1,
		`"total": 90071992547409931.10`:    2,
		`"due": "2027-03-01"`:              2,
		`"card": "4242"`:                   2,
		`"text": "The first bill."`:        2,
		`/: the total is negative`:         2,
	} {
		if got := strings.Count(output, part); got != times {
			s.Errorf("the output has %s %d times, want %d:\n%s", part, got, times, output)
		}
	}
	merged := s.journal()
	equal(s.T, len(batchesBy(merged)), 1)
	equal(s.T, s.astralis("replay", merged.ID).exits(s.T, 0), output)
}
