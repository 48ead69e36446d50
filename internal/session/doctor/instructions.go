package doctor

import (
	"github.com/astralis-go/astralis/internal/agent/instructions"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/provider"
)

// checkInstructions lists the files of instructions, skills and commands that the agent
// would load in a folder, and those that it would pass over.
func checkInstructions(dir string, choice settings.PersonalFiles) (checks []provider.Check) {
	for _, entry := range instructions.NewFinder(realpath.Of(dir), choice).Find().Entries {
		check := passed("instructions", entry.String())
		if entry.Status == instructions.Faulty || entry.Status == instructions.Offered {
			check = warned("instructions", entry.String(), "")
		}
		checks = append(checks, check)
	}
	return checks
}
