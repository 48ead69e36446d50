package astralis_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
)

const skillFile = "---\nname: tone\ndescription: How we write.\n---\n\nBe kind.\n\n---\nBe brief.\n"

func skillDir(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for folder, content := range files {
		must(t, os.MkdirAll(filepath.Join(dir, folder), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, folder, "SKILL.md"), []byte(content), 0o600))
	}
	return dir
}

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func TestSkillSurvivesAnEditorAndACheckout(t *testing.T) {
	converted := "\uFEFF" + strings.ReplaceAll(skillFile, "\n", "\r\n")
	for _, content := range []string{skillFile, converted} {
		dirs := []string{"no such folder", skillDir(t, map[string]string{"deep/folder": content, "other": "broken"}), skillDir(t, map[string]string{"tone": "shadowed"})}
		for _, pin := range []string{"", hashOf(skillFile), strings.ToUpper(hashOf(content))} {
			skill, err := astralis.LoadSkill("tone", pin, dirs...)
			must(t, err)
			equal(t, skill, astralis.Skill{Name: "tone", Description: "How we write.", Body: "Be kind.\n\n---\nBe brief.", Hash: hashOf(content)})
		}
	}
}

func TestSkillMistakes(t *testing.T) {
	linked := t.TempDir()
	must(t, os.Symlink(filepath.Join(skillDir(t, map[string]string{"tone": skillFile}), "tone"), filepath.Join(linked, "tone")))
	for says, dir := range map[string]string{
		"its hash is now " + hashOf(skillFile+"!"): skillDir(t, map[string]string{"tone": skillFile + "!"}),
		"rename one":                         skillDir(t, map[string]string{"a": skillFile, "b": skillFile}),
		"has no end":                         skillDir(t, map[string]string{"tone": "---\nname: tone\nBe kind."}),
		"neither a description nor any text": skillDir(t, map[string]string{"tone": "---\nname: tone\n---\n"}),
		"no SKILL.md":                        t.TempDir(),
		"leads out of":                       linked,
	} {
		expect[*astralis.ConfigError](t, errOf(astralis.LoadSkill("tone", hashOf(skillFile), dir)), says)
	}
}

func TestSkillJoinsTheSystemPrompt(t *testing.T) {
	var d disk
	m := &astralistest.Model{Script: script{"ask": {answer(said{"hi"})}}}
	skill := astralis.Skill{Name: "tone", Body: "Be kind.", Hash: "abc"}
	d.succeeds(t, inferSaid(astralis.Ask{System: "You greet.", Prompt: "p", Skills: []astralis.Skill{skill}}), astralis.Options{Provider: m}, "hi")
	equal(t, m.Requests()[0].System, "You greet.\n\n<skill name=\"tone\">\nBe kind.\n</skill>")
	equal(t, payloads[journal.SkillAttached](t, &d), []journal.SkillAttached{{Name: "tone", Hash: "abc"}})
}
