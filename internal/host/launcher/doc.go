package launcher

import (
	"go/parser"
	"go/token"
	"strings"
)

// Doc returns the comment above the program's package clause, if it has one.
func (p *Program) Doc() string {
	for _, path := range append(goFiles(p.Source), p.Source) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly|parser.ParseComments)
		if err == nil && file.Doc.Text() != "" {
			return strings.TrimSpace(file.Doc.Text())
		}
	}
	return ""
}
