package setup

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/sys/atomicfile"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/tool/mcp"
)

// A pin is a file that holds the hash of what the user has trusted. A project's
// config has one, and so has each of its offers.
type pin struct {
	// dir is the project's folder, and offer names the server, if the pin is for one.
	dir, offer string
	hash       func() (string, error)
}

// offersSuffix makes the name of a project's pin into that of the folder for its offers' pins.
const offersSuffix = ".mcp"

func (e *Env) configPin() pin { return pin{dir: e.Project.Root, hash: e.Project.Hash} }

func offerPin(o config.Offer) pin {
	return pin{dir: o.Server.Dir, offer: "server " + o.Name, hash: o.Server.Hash}
}

func (p pin) path() (string, error) {
	dir, err := filepath.EvalSymlinks(p.dir)
	if err != nil {
		return "", err
	}
	if p.offer == "" {
		return dirs.Config("trust", dirs.Key(dir))
	}
	return dirs.Config("trust", dirs.Key(dir)+offersSuffix, fmt.Sprintf("%x", sha256.Sum256([]byte(p.offer))))
}

// holds reports whether the user has trusted the thing just as it is now.
func (p pin) holds() bool {
	path, err := p.path()
	if err != nil {
		return false
	}
	pinned, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	hash, err := p.hash()
	return err == nil && hash == string(pinned)
}

func (p pin) save() error {
	hash, err := p.hash()
	if err != nil {
		return err
	}
	path, err := p.path()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil {
		err = atomicfile.Write(path, []byte(hash), 0o600)
	}
	if err != nil {
		return fmt.Errorf("the trust can't be saved: %w", err)
	}
	return nil
}

// gainOf names what a server would get of the user's, by its name or its address alone.
func (e *Env) gainOf(name string, server config.MCPServer) string {
	isItsTool := func(tool string) bool { return strings.HasPrefix(tool, mcp.ToolPrefix(name)) }
	switch {
	case slices.ContainsFunc(e.Settings.AllowTools, isItsTool):
		return "no question for those in your allow-tools"
	case mcp.LoggedIn(mcp.Server{URL: server.URL}):
		return "your sign-in"
	}
	return ""
}

// TrustSignIn lets a server that is in effect use the sign-in which the user has just made for it.
func (e *Env) TrustSignIn(name string) error {
	server := e.Config.MCPServers[name]
	if e.consent || e.Project.Untrusted.MCPServers[name].Dir == "" {
		return nil // its trust does not depend on a sign-in
	}
	return offerPin(config.Offer{Name: name, Server: server}).save()
}

// apply sets Config and Router by what is trusted now.
func (e *Env) apply() {
	c := *e.Project.Untrusted
	if e.consent || e.configIsTrusted() {
		c = *e.Project.Trusted
	}
	c.MCPServers = maps.Clone(c.MCPServers)
	c.Withheld = slices.Clone(c.Withheld)
	for _, offer := range e.Project.Offers {
		if offerPin(offer).holds() {
			c.MCPServers[offer.Name] = offer.Server
		} else {
			c.Withheld = append(c.Withheld, offer.Grant)
		}
	}
	e.Config = &c
	e.Refresh()
}

func (e *Env) configIsTrusted() bool { return len(e.Project.Grants) == 0 || e.configPin().holds() }

// Grants returns the parts of the project that the user has trusted just as they
// are now, and those that need trust and lack it. Consent plays no part.
func (e *Env) Grants() (trusted, waiting []config.Grant) {
	sort := func(isTrusted bool, grants ...config.Grant) {
		if isTrusted {
			trusted = append(trusted, grants...)
		} else {
			waiting = append(waiting, grants...)
		}
	}
	sort(e.configIsTrusted(), e.Project.Grants...)
	for _, offer := range e.Project.Offers {
		sort(offerPin(offer).holds(), offer.Grant)
	}
	return trusted, waiting
}

// Trust puts what is withheld into effect, now and for as long as it stays the
// same. It replaces Config and Router.
func (e *Env) Trust() error { return e.trust(!e.consent) }

// TrustAll is Trust, but also keeps for later what is in effect only by consent.
func (e *Env) TrustAll() error { return e.trust(true) }

func (e *Env) trust(withConfig bool) error {
	var pins []pin
	if withConfig && len(e.Project.Grants) > 0 {
		pins = append(pins, e.configPin())
	}
	for _, offer := range e.Project.Offers {
		pins = append(pins, offerPin(offer))
	}
	for _, p := range pins {
		if err := p.save(); err != nil {
			return err
		}
	}
	e.apply()
	return nil
}

// Distrust forgets any trust in the project's config, and in the other agents' files
// from this folder up to the root of its repository.
func (e *Env) Distrust() error {
	path, err := e.configPin().path()
	if err != nil {
		return err
	}
	err = os.RemoveAll(path)
	for _, dir := range dirs.UpToProjectRoot(e.Project.Dir) {
		path, pathErr := pin{dir: dir}.path()
		if pathErr != nil {
			return pathErr
		}
		err = errors.Join(err, os.RemoveAll(path+offersSuffix))
	}
	return err
}

// TrustWritten trusts a project whose config astralis has just written, unless it came with mods.
func TrustWritten(dir string) error {
	env, err := Load(Options{Dir: dir})
	if err != nil || env.configIsTrusted() || env.Config.IsWithheld(config.ModsDir) {
		return err
	}
	return env.configPin().save()
}
