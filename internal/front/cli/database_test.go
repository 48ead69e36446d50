package cli_test

import (
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/clitest"
	"github.com/astralis-go/astralis/internal/dev/pgtest"
)

func TestScriptsOnPostgres(t *testing.T) {
	url := pgtest.URL(t)
	clitest.Scripts(t, "testdata/postgres", "DB="+url, "PASSWORD="+pgtest.Password,
		"BARE="+strings.Replace(url, ":"+pgtest.Password, "", 1),
		"WRONG="+strings.Replace(url, pgtest.Password, pgtest.Password+"x", 1),
		"UNCLEAR="+strings.Replace(url, pgtest.Password, "1/"+pgtest.Password, 1))
}
