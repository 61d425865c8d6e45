package finding

// A Tool is a source of findings.
type Tool string

// The tools. Their names are stored in baselines.
const (
	Lint  Tool = "lint"
	Audit Tool = "audit"

	Compare Tool = "compare" // which has no baseline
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

	// Linted returns what the linter finds in Packages under the checks that are
	// [Passed]. Only an audit has it, and calls it only to learn whether a
	// directive or a baseline entry is the linter's or its own.
	Linted func() ([]Finding, error)
}

// passed holds the checks that leave to the audit what only running shows. The
// audit names a fault by its effect, so it may give one of the listed checks.
var passed = map[string][]string{
	"carryover": {"carryover", "errorpath", "loopcount", "warmonly"},
	"errorpath": {"errorpath", "carryover", "warmonly"},
	"timer":     {"timer", "loopcount"},
}

// Passed reports whether a directive or a baseline entry that was written for a
// finding of the linter's check may be needed for one of the audit's instead.
func Passed(check string) bool { return passed[check] != nil }

// PassedAs returns the checks under which the audit may report such a finding.
func PassedAs(check string) []string { return passed[check] }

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
