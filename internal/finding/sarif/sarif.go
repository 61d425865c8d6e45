// Package sarif writes findings as SARIF 2.1.0, in the form that GitHub code
// scanning takes.
package sarif

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/finding/outline"
)

// A Log is the outcome of one run.
type Log struct {
	Tool     finding.Tool
	Version  string
	Root     string // files under this directory are named relative to it
	Rules    []Rule
	Findings []finding.Finding
	Packages []finding.Package // those that the findings are in
}

// A Rule describes a check.
type Rule struct {
	Name, Summary  string
	Help, Markdown string // the same text in both forms
}

const rootID = "%SRCROOT%"

// Root returns the top of the git checkout that dir lies in, or else dir.
// Code scanning resolves file names from there.
func Root(dir string) string {
	for top := dir; ; top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top
		}
		if top == filepath.Dir(top) {
			return dir
		}
	}
}

// Write writes the log as indented JSON.
func (l Log) Write(w io.Writer) error {
	// Code scanning closes a tool's alerts that its next upload lacks, so lint
	// and audit must not share a name.
	name := "perfvet"
	if l.Tool != finding.Lint {
		name += "-" + string(l.Tool)
	}
	run := sarif.NewRun().
		WithTool(sarif.NewTool().WithDriver(sarif.NewToolComponent().WithName(name).WithVersion(l.Version))).
		WithColumnKind("utf16CodeUnits")
	run.OriginalUriBaseIds = map[string]sarif.ArtifactLocation{
		rootID: *sarif.NewArtifactLocation().WithURI(strings.TrimSuffix(fileURI(l.Root), "/") + "/"),
	}
	for _, r := range l.Rules {
		run.AddRule(r.Name).
			WithName(r.Name).
			WithShortDescription(sarif.NewMultiformatMessageString().WithText(r.Summary)).
			WithFullDescription(sarif.NewMultiformatMessageString().WithText(r.Summary)).
			WithHelp(sarif.NewMultiformatMessageString().WithText(r.Help).WithMarkdown(r.Markdown)).
			WithDefaultConfiguration(sarif.NewReportingConfiguration())
	}

	src := finding.Sources{}
	index := outline.New(l.Packages)
	seen := map[string]int{}
	for _, f := range l.Findings {
		// An alert keeps its identity, like a baseline entry, when lines move.
		pkg := f.Package
		if index.External(pkg, f.File) && index.HasNamesake(pkg, f.Benchmark) {
			pkg += "_test"
		}
		identity := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", f.Check, pkg, f.Name())))
		seen[identity]++
		result := run.CreateResultForRule(f.Check).
			WithMessage(linked(f)).
			WithPartialFingerprints(map[string]string{"benchmark/v1": fmt.Sprintf("%.32s:%d", identity, seen[identity])}).
			AddLocation(l.location(src, f.Position))
		for i, r := range f.Related {
			result.AddRelatedLocation(l.location(src, r.Position).WithID(i + 1).WithMessage(sarif.NewTextMessage(plainText.Replace(r.Message))))
		}
	}
	return sarif.NewReport().AddRun(run).PrettyWrite(w)
}

func (l Log) location(src finding.Sources, p finding.Position) *sarif.Location {
	artifact := sarif.NewArtifactLocation().WithURI(fileURI(p.File))
	if rel, err := filepath.Rel(l.Root, p.File); err == nil && filepath.IsLocal(rel) {
		artifact.WithURI((&url.URL{Path: filepath.ToSlash(rel)}).String()).WithURIBaseID(rootID)
	}
	region := sarif.NewRegion().WithStartLine(max(p.Line, 1))
	if line := src.Line(p); 0 < p.Column && p.Column <= len(line) {
		region.WithStartColumn(1 + len(utf16.Encode([]rune(line[:p.Column-1]))))
	}
	return sarif.NewLocation().WithPhysicalLocation(sarif.NewPhysicalLocation().WithArtifactLocation(artifact).WithRegion(region))
}

func fileURI(name string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(name), "/")}).String()
}

// linked returns f's message with a link to each witness, on a line of its own.
// Code scanning shows a related location only if the message links to it.
func linked(f finding.Finding) *sarif.Message {
	var text strings.Builder
	text.WriteString(plainText.Replace(f.Sentence()))
	for i, r := range f.Related {
		fmt.Fprintf(&text, "\n[%s](%d)", linkText.Replace(cmp.Or(r.Message, "see here")), i+1)
	}
	return sarif.NewTextMessage(text.String())
}

// These escape code that SARIF would take for a placeholder, such as T{0}, or
// for a link, such as fs[i](1).
var (
	plainText = strings.NewReplacer("{", "{{", "}", "}}", "[", `\[`, "]", `\]`)
	linkText  = strings.NewReplacer("{", "{{", "}", "}}", "[", `\[`, "]", `\]`, `\`, `\\`)
)
