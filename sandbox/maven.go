package sandbox

import (
	"cmp"
	"encoding/xml"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/text/redact"
)

// mavenSettings are the parts of settings.xml that say where packages come from. Its
// servers, proxies and properties may hold passwords, and have no field here.
type mavenSettings struct {
	XMLName         xml.Name       `xml:"settings"`
	LocalRepository string         `xml:"localRepository,omitempty"`
	Mirrors         []mavenMirror  `xml:"mirrors>mirror"`
	Profiles        []mavenProfile `xml:"profiles>profile"`
	Active          []string       `xml:"activeProfiles>activeProfile"`
}

type mavenMirror struct {
	ID       string `xml:"id"`
	URL      string `xml:"url"`
	MirrorOf string `xml:"mirrorOf"`
	Blocked  string `xml:"blocked,omitempty"`
}

type mavenProfile struct {
	ID                 string            `xml:"id"`
	ActiveByDefault    string            `xml:"activation>activeByDefault,omitempty"`
	Repositories       []mavenRepository `xml:"repositories>repository"`
	PluginRepositories []mavenRepository `xml:"pluginRepositories>pluginRepository"`
}

type mavenRepository struct {
	ID        string       `xml:"id"`
	URL       string       `xml:"url"`
	Releases  *mavenPolicy `xml:"releases"`
	Snapshots *mavenPolicy `xml:"snapshots"`
}

type mavenPolicy struct {
	Enabled        string `xml:"enabled,omitempty"`
	UpdatePolicy   string `xml:"updatePolicy,omitempty"`
	ChecksumPolicy string `xml:"checksumPolicy,omitempty"`
}

// mavenSettings returns the settings.xml of the private home, and the user's own repository.
func (s *Sandbox) mavenSettings() (text, repository string) {
	var settings mavenSettings
	if own := s.readSettings(s.inUserHome(".m2/settings.xml")); own != "" {
		decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(own, "?")))
		decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil } // addresses are in ASCII
		// What comes before any damage still counts.
		_ = decoder.Decode(&settings)
	}
	inHome := strings.NewReplacer("${user.home}", s.userHome, "${env.HOME}", s.userHome)
	repository = cmp.Or(inHome.Replace(strings.TrimSpace(settings.LocalRepository)), s.inUserHome(mavenPackages))
	settings.LocalRepository = ""
	settings.dropSecrets()
	if dirs.IsFolder(repository) {
		settings.lookFirstIn(repository)
	}
	data, _ := xml.MarshalIndent(settings, "", "  ") // it has only strings
	return string(data) + "\n", repository
}

func (m *mavenSettings) dropSecrets() {
	for i, mirror := range m.Mirrors {
		m.Mirrors[i].URL = redact.Addresses(mirror.URL)
	}
	for _, profile := range m.Profiles {
		for _, repositories := range [][]mavenRepository{profile.Repositories, profile.PluginRepositories} {
			for i, repository := range repositories {
				repositories[i].URL = redact.Addresses(repository.URL)
			}
		}
	}
}

// lookFirstIn has Maven copy what it can from a folder. Links to its files would
// not do, since Maven installs a package by writing over the one that is there.
func (m *mavenSettings) lookFirstIn(folder string) {
	const id = "already-downloaded"
	address := url.URL{Scheme: "file", Path: folder}
	first := mavenRepository{
		ID:        id,
		URL:       address.String(),
		Releases:  &mavenPolicy{ChecksumPolicy: "ignore"},
		Snapshots: &mavenPolicy{ChecksumPolicy: "ignore", UpdatePolicy: "always"},
	}
	// As its own mirror, it is not replaced by a mirror of everything.
	m.Mirrors = append(m.Mirrors, mavenMirror{ID: id, URL: first.URL, MirrorOf: id})
	m.Profiles = append(m.Profiles, mavenProfile{ID: id})
	m.Active = append(m.Active, id)
	// Maven takes profiles in one order for some purposes, and in the reverse for others.
	for i, profile := range m.Profiles {
		m.Profiles[i].Repositories = slices.Insert(profile.Repositories, 0, first)
		m.Profiles[i].PluginRepositories = slices.Insert(profile.PluginRepositories, 0, first)
	}
}
