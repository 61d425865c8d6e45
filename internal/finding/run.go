package finding

// A Tool is a source of findings.
type Tool string

// The tools. Their names are stored in baselines.
const (
	Lint  Tool = "lint"
	Audit Tool = "audit"
)

// A Run is what a tool found, and where it looked. An ignore directive or a
// baseline entry is out of date only if the tool looked there and found nothing.
type Run struct {
	Tool     Tool
	Findings []Finding
	Packages []Package // every package that was examined, with findings or not

	// Skipped reports whether a top-level benchmark in one of Packages was left
	// out or examined only in part. If it is nil, none was.
	Skipped func(pkg, benchmark string) bool
}

// A Package is an examined package.
type Package struct {
	Path      string   // import path
	TestFiles []string // absolute names of its test files, external ones included
}

// Covers returns a function that reports whether the run looked at the whole
// of a top-level benchmark.
func (r Run) Covers() func(pkg, benchmark string) bool {
	examined := make(map[string]bool, len(r.Packages))
	for _, p := range r.Packages {
		examined[p.Path] = true
	}
	return func(pkg, benchmark string) bool {
		return examined[pkg] && (r.Skipped == nil || !r.Skipped(pkg, benchmark))
	}
}
