// Package cmdline reads a line of bash without running it: which commands it holds,
// whether they are all that it does, and whether a rule allows them.
package cmdline

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A line past either limit is not understood.
const (
	maxBytes = 128 << 10 // as Linux limits one argument
	maxDepth = 16        // of groups and substitutions
)

// A Line is what a shell would make of some text.
type Line struct {
	// Commands are the simple commands, at any depth: also those in a loop or a substitution.
	Commands []Command
	// Files are those that it redirects to or from, other than /dev/null.
	Files []string
	// Doubt is nil only if the line does nothing but run its Commands, with the words and
	// the Files that are written there. Otherwise it names the first thing that does more.
	Doubt error

	redirects bool
}

// A Command is a program with its arguments.
type Command struct {
	// Text is the command as written, with single spaces and no redirections.
	Text string
	// Args are the program and its arguments, with quotes removed. One that depends on
	// a variable, a substitution or the names of files is left as written.
	Args []string

	words []word // the assignments, and then Args
}

// Parse reads a line, which may hold line breaks. One that is malformed or too long has no commands.
func Parse(text string) Line {
	if len(text) > maxBytes {
		return Line{Doubt: errors.New("it is over 128 KiB")}
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
	if err != nil {
		return Line{Doubt: fmt.Errorf("it is malformed at %w", err)}
	}
	r := reader{text: text}
	if ambiguous.MatchString(text) {
		r.doubt("a control character, or a line break in the middle of a word")
	}
	syntax.Walk(file, r.visit)
	if len(r.Commands) == 0 {
		r.doubt("no command")
	}
	return r.Line
}

// ambiguous matches what the parser and bash may read differently.
var ambiguous = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f]|[^ \t]\\\n|\\$`)

// A reader fills in a Line as it walks the syntax tree.
type reader struct {
	Line
	text  string
	depth int
	// keywords are those, such as time, that stand before the next command.
	keywords []string
}

func (r *reader) doubt(what string) {
	if r.Doubt == nil {
		r.Doubt = errors.New("it has " + what)
	}
}

func (r *reader) source(node syntax.Node) string {
	return r.text[node.Pos().Offset():node.End().Offset()]
}

// visit takes in one node, and reports whether to go on to its children. Whatever it
// does not name is in doubt.
func (r *reader) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case nil, *syntax.File, *syntax.BinaryCmd, *syntax.Assign, *syntax.Word, *syntax.Lit:
	case *syntax.SglQuoted, *syntax.DblQuoted: // they are judged with their word
	case *syntax.Stmt:
		r.statement(node)
	case *syntax.TimeClause:
		r.timed(node)
	case *syntax.CallExpr:
		r.command(mapped(node.Assigns, r.assignment), mapped(node.Args, r.word))
	case *syntax.DeclClause:
		name := word{text: node.Variant.Value, value: node.Variant.Value}
		r.command(nil, append([]word{name}, mapped(node.Args, r.assignment)...))
	case *syntax.Subshell:
		return r.nested(node.Stmts, node.Last)
	case *syntax.Block:
		return r.nested(node.Stmts, node.Last)
	case *syntax.CmdSubst:
		r.doubt("a substitution")
		return r.nested(node.Stmts, node.Last)
	case *syntax.ProcSubst:
		r.doubt("a substitution")
		return r.nested(node.Stmts, node.Last)
	case *syntax.Redirect:
		r.redirection(node)
	case *syntax.Comment:
		r.doubt("a comment")
	default:
		r.doubt("a loop, a condition or other syntax that is not a plain command")
	}
	return true
}

// nested walks the statements of a group or a substitution, and returns false since that is done.
func (r *reader) nested(statements []*syntax.Stmt, last []syntax.Comment) bool {
	if r.depth == maxDepth {
		r.doubt(fmt.Sprintf("more than %d levels of nesting", maxDepth))
		return false
	}
	r.depth++
	syntax.Walk(&syntax.File{Stmts: statements, Last: last}, r.visit)
	r.depth--
	return false
}

func (r *reader) statement(s *syntax.Stmt) {
	if s.Negated {
		r.keywords = append(r.keywords, "!")
	}
	if s.Background {
		r.doubt("a command in the background")
	}
	if s.Cmd == nil {
		r.doubt("a redirection with no command")
		return
	}
	for _, redirect := range s.Redirs {
		// A plain sh reads "a &>f b" as two commands.
		if strings.HasPrefix(redirect.Op.String(), "&") && s.Cmd.End().After(redirect.Pos()) {
			r.doubt("words after &>")
		}
	}
}

// timed understands time only where it is surely bash's keyword. After a pipe it is a program.
func (r *reader) timed(node *syntax.TimeClause) {
	r.keywords = append(r.keywords, "time")
	before := strings.TrimRight(r.text[:node.Pos().Offset()], " ")
	starts := before == "" || strings.HasSuffix(before, "&&") || strings.HasSuffix(before, ";")
	if !starts || node.Stmt == nil {
		r.doubt("time where it does not start a command")
	}
}

func (r *reader) command(assignments, args []word) {
	words := slices.Concat(assignments, args)
	texts := mapped(words, func(w word) string { return w.text })
	r.Commands = append(r.Commands, Command{
		Text:  strings.Join(append(r.keywords, texts...), " "),
		Args:  mapped(args, func(w word) string { return w.value }),
		words: words,
	})
	r.keywords = nil
}

// redirection understands one among the three standard streams, or between one and a named file.
func (r *reader) redirection(redirect *syntax.Redirect) {
	r.redirects = true
	target := r.word(redirect.Word)
	if redirect.N != nil && !isStream(redirect.N.Value) {
		r.doubt("a redirection of something other than a standard stream")
	}
	switch redirect.Op {
	case syntax.DplOut:
		if !isStream(target.text) {
			r.doubt("a redirection to something other than a standard stream")
		}
	case syntax.RdrIn, syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll:
		if target.expands {
			r.doubt("a redirection to a name that is not spelled out")
		} else if target.value != "/dev/null" {
			r.Files = append(r.Files, target.value)
		}
	default:
		r.doubt("the redirection " + redirect.Op.String())
	}
}

func isStream(number string) bool { return number == "0" || number == "1" || number == "2" }

func mapped[A, B any](values []A, f func(A) B) (results []B) {
	for _, value := range values {
		results = append(results, f(value))
	}
	return results
}
