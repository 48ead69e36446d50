package temporal_test

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/astralis-go/astralis/internal/dev/pdftest"
	"github.com/astralis-go/astralis/model"
)

func filesOnS3(s *site) {
	s.env = append(s.env, "AWS_ACCESS_KEY_ID=dummy-id", "AWS_SECRET_ACCESS_KEY=dummy-secret")
	s.store = []string{"--runs-dir", "s3://team/runs" + startS3(s.T)}
	files(s)
}

// files follows PDFs from a run's input to its batches and back, and through a resume, a replay and a report.
func files(s *site) {
	var err error
	s.workflow, err = filepath.Abs("testdata/files/workflow.go")
	must(s.T, err)
	s.configure(`"id": "m",`, `"id": "m", "pdf": true,`)
	s.model.SetScript("when Add them\nonce status 400 no\nsay ten\nwhen Check\nsay fine")
	first := pdftest.New("Total 4")
	input, err := json.Marshal([]model.File{{Data: first}, {Data: pdftest.New("Total 6")}})
	must(s.T, err)
	stamped := base64.StdEncoding.EncodeToString(append(first, "% stamped\n"...))

	s.worker()
	failed := s.run(string(input))
	failed.exits(s.T, 1, "HTTP 400")
	id := regexp.MustCompile(`\d{8}-\d{6}-\w+`).FindString(failed.stderr.String())
	output := s.remotely("resume", id).exits(s.T, 0)
	requests := s.model.Requests()
	equal(s.T, len(requests), 4)
	equal(s.T, strings.Count(string(requests[2]), stamped), 1)
	equal(s.T, string(requests[3]), string(requests[2]))

	events := s.astralis("journal", id, "--json").exits(s.T, 0)
	equal(s.T, strings.Contains(events, `"batch_end"`), true)
	equal(s.T, strings.Contains(events, "JVBERi0x"), false)
	equal(s.T, s.astralis("replay", id).exits(s.T, 0), output)
	s.astralis("report", id, "--out", "report.html").exits(s.T, 0)
	page, err := os.ReadFile(filepath.Join(s.dir, "report.html"))
	must(s.T, err)
	equal(s.T, strings.Count(string(page), stamped), 1)
}
