package cli_test

import (
	"testing"

	"github.com/astralis-go/astralis/internal/cli"
	"github.com/astralis-go/astralis/internal/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m, cli.Main) }

func TestScripts(t *testing.T) { clitest.Scripts(t, "testdata") }
