package cli_test

import (
	"testing"

	"github.com/astralis-go/astralis/internal/dev/clitest"
	"github.com/astralis-go/astralis/internal/front/cli"
)

func TestMain(m *testing.M) { clitest.Main(m, cli.Main) }

func TestScripts(t *testing.T) { clitest.Scripts(t, "testdata") }
