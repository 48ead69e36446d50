package sandbox

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// Java reads neither HOME nor the variables that name a proxy, so it is told in other ways.

// passwdRules give commands a copy of /etc/passwd in which the user's home is the private one.
func passwdRules(home string) ([]rule, error) {
	const passwd = "/etc/passwd"
	if runtime.GOOS != "linux" || !exists(passwd) || strings.ContainsAny(home, ":\n") {
		return nil, nil
	}
	root, err := os.OpenRoot(filepath.Dir(home))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	copied := rule{path: realpath.Of(passwd), access: replaced, target: filepath.Join(root.Name(), "passwd")}
	return []rule{copied}, updateFile(root, "passwd", withHome(readText(passwd), home))
}

// withHome returns the text of a passwd file, with the given home for our user. One that is
// known only to a directory service gets a line.
func withHome(passwd, home string) string {
	const uidField, homeField = 2, 5
	lines := strings.Split(passwd, "\n")
	for i, line := range lines {
		if fields := strings.Split(line, ":"); len(fields) > homeField && fields[uidField] == strconv.Itoa(os.Getuid()) {
			fields[homeField] = home
			lines[i] = strings.Join(fields, ":")
			return strings.Join(lines, "\n")
		}
	}
	name := cmp.Or(os.Getenv("USER"), os.Getenv("LOGNAME"), "user")
	return fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\n%s", name, os.Getuid(), os.Getgid(), home, passwd)
}

// trustStoreOption is the one among the user's options for Maven and Gradle that is carried over.
const trustStoreOption = "-Djavax.net.ssl.trustStore="

// javaTrustStore returns the file of certificates that the user has given to Maven or Gradle, or "".
func javaTrustStore() string {
	for _, name := range []string{"MAVEN_OPTS", "GRADLE_OPTS", "JAVA_TOOL_OPTIONS"} {
		for option := range strings.FieldsSeq(os.Getenv(name)) {
			if path, ok := strings.CutPrefix(option, trustStoreOption); ok {
				return path
			}
		}
	}
	return ""
}

// withJavaOptions returns a command's variables, with those that pass its proxy on to Maven and
// Gradle. JAVA_TOOL_OPTIONS would reach every JVM, but each would then print it.
func withJavaOptions(env []string) []string {
	values := map[string]string{}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	get := func(name string) string { return cmp.Or(values[name], values[strings.ToUpper(name)]) }
	options := slices.Concat(javaProxy("http", get("http_proxy")), javaProxy("https", get("https_proxy")), javaExceptions(get("no_proxy")))
	if path := javaTrustStore(); path != "" {
		options = append(options, trustStoreOption+path)
	}
	// With these, Maven 3.9 heeds the options, and can copy from the user's repository when it is offline.
	maven := slices.Concat(options, []string{"-Daether.connector.http.useSystemProperties=true", "-Daether.offline.protocols=file", values["MAVEN_OPTS"]})
	var gradle []string
	for _, option := range options {
		gradle = append(gradle, strconv.Quote(option)) // its script has the shell read them again
	}
	gradle = append(gradle, values["GRADLE_OPTS"])
	return append(env, "MAVEN_OPTS="+strings.Join(maven, " "), "GRADLE_OPTS="+strings.Join(gradle, " "))
}

func javaProxy(scheme, address string) []string {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	proxy, err := url.Parse(address)
	if err != nil || proxy.Scheme != "http" || proxy.Hostname() == "" {
		return nil
	}
	return []string{"-D" + scheme + ".proxyHost=" + proxy.Hostname(), "-D" + scheme + ".proxyPort=" + cmp.Or(proxy.Port(), "80")}
}

// javaExceptions says what NO_PROXY does. Java makes an exception of the loopback by itself.
func javaExceptions(noProxy string) []string {
	var patterns []string
	for _, entry := range strings.Fields(strings.ReplaceAll(noProxy, ",", " ")) {
		name := cmp.Or(strings.TrimLeft(entry, "*."), "*")
		if !slices.Contains([]string{"localhost", "127.0.0.1", "::1", "0.0.0.0"}, name) {
			patterns = append(patterns, name, "*."+name)
		}
	}
	if patterns == nil {
		return nil
	}
	return []string{"-Dhttp.nonProxyHosts=" + strings.Join(patterns, "|")}
}
