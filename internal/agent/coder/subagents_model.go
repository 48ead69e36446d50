package coder

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/instructions"
	"github.com/astralis-go/astralis/internal/catalog"
	"github.com/astralis-go/astralis/model"
)

// claudeAliases stand for the newest model of a family.
var claudeAliases = []string{"haiku", "sonnet", "opus"}

// A modelChooser finds the models that definitions of sub-agents name. It looks nothing up until one does.
type modelChooser struct {
	describe func(name string) (model.Info, error)
	parent   func() (model.Info, error)
	// newest remembers what each alias has come to.
	newest map[string]string
}

func newModelChooser(ctx context.Context, opts astralis.Options) *modelChooser {
	m := &modelChooser{newest: map[string]string{}}
	m.describe = func(name string) (model.Info, error) { return opts.Provider.Describe(ctx, name) }
	m.parent = sync.OnceValues(func() (model.Info, error) { return m.describe(opts.Model) })
	return m
}

// choose returns the full name of a sub-agent's model, or nothing for that of its parent. If that
// is not what the definition asks for, it says why. A project's definition can't send the work to
// another provider, or make it cost more.
func (m *modelChooser) choose(agent instructions.Agent) (name, whyNot string) {
	if agent.Model == "" {
		return "", ""
	}
	parent, err := m.parent()
	if err != nil {
		return "", "" // the step reports it
	}
	provider, parentID, _ := strings.Cut(parent.Name, "/")
	name = agent.Model
	if alias := strings.ToLower(name); slices.Contains(claudeAliases, alias) {
		if strings.Contains(parentID, alias) {
			return "", ""
		}
		if name = m.resolve(alias, provider, parentID); name == "" {
			return "", fmt.Sprintf("%s stands for no model beside %s", alias, parent.Name)
		}
	} else if !strings.Contains(name, "/") {
		name = provider + "/" + name
	}
	if name == parent.Name {
		return "", ""
	}
	const remedy = "; your own definitions, in ~/.agents/agents, can"
	if !agent.Personal && !strings.HasPrefix(name, provider+"/") {
		return "", "a project's definition can't choose another provider" + remedy
	}
	info, err := m.describe(name)
	switch {
	case err != nil:
		return "", fmt.Sprintf("%s can't be used: %v", name, err)
	case !agent.Personal && mayCostMore(info, parent):
		return "", fmt.Sprintf("a project's definition can't choose %s, which may cost more%s", name, remedy)
	}
	return name, ""
}

// mayCostMore reports whether a model may be dearer than another of its provider. Where
// neither has a price, as on a local server, it is not.
func mayCostMore(a, b model.Info) bool {
	if a.Price == nil || b.Price == nil {
		return a.Price != b.Price
	}
	return a.GuessedPrice || a.Price.Input > b.Price.Input || a.Price.Output > b.Price.Output
}

// resolve returns the newest model of an alias's family that the provider of a Claude
// model serves in the same way, such as in the same region. It returns nothing if there is none.
func (m *modelChooser) resolve(alias, provider, parentID string) string {
	prefix, _, isClaude := strings.Cut(parentID, "claude")
	if name, known := m.newest[alias]; known || !isClaude {
		return name
	}
	models, _ := catalog.Open() // it is always usable
	var newest []int
	m.newest[alias] = ""
	for _, candidate := range models.Models(provider) { // in order of id, so one with a suffix comes after one without
		version := versionOf(candidate.ID)
		if strings.HasPrefix(candidate.ID, prefix+"claude") && strings.Contains(candidate.ID, alias) && slices.Compare(version, newest) > 0 {
			newest = version
			m.newest[alias] = provider + "/" + candidate.ID
		}
	}
	return m.newest[alias]
}

// versionNumber is a part of a version, and not of a date.
var versionNumber = regexp.MustCompile(`[-.](\d{1,2})\b`)

func versionOf(id string) (version []int) {
	for _, match := range versionNumber.FindAllStringSubmatch(id, -1) {
		n, _ := strconv.Atoi(match[1]) // it is all digits
		version = append(version, n)
	}
	return version
}
