package sandbox

// gitSettings returns the private home's .gitconfig.
func (s *Sandbox) gitSettings() string {
	git := readText(s.inUserHome(".config/git/config")) + "\n" + readText(s.inUserHome(".gitconfig"))
	return keepSettings(git, "user core init safe",
		"name email autocrlf eol excludesfile attributesfile quotepath defaultbranch directory")
}
