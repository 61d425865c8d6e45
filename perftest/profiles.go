package perftest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfvet/perfvet/internal/measure/profile"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/run/funcname"
	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/internal/run/scratch"
	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/internal/text/shell"
	"github.com/perfvet/perfvet/perftest/internal/child"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// profiles profiles the arms that failed, or all if PERFTEST_PROFILE asks, and
// describes the profiles. Trouble with them is described too, so that it never
// hides the failure itself.
func (m *measurement) profiles() (lines []string) {
	arms, cold := m.toProfile()
	counts := m.failedCounts()
	if len(arms)+len(counts) == 0 {
		return nil
	}
	dirs, err := m.profileDirs()
	if err != nil {
		return []string{"no profile: " + err.Error()}
	}
	var exact []string
	for _, c := range counts {
		described, err := m.explainCount(c, dirs)
		if exact = append(exact, described...); err != nil {
			exact = append(exact, "no exact profile: "+err.Error())
		}
	}
	return append(exact, m.sampledProfiles(arms, cold, dirs)...)
}

// failedCounts returns the counts that failed, each once, and of a series the largest size alone.
func (m *measurement) failedCounts() (counts []*failedCount) {
	for _, o := range m.outcomes {
		if o.count == nil || !m.fails(o) {
			continue
		}
		counts = slices.DeleteFunc(counts, func(c *failedCount) bool {
			same := c.of
			same.text, same.compared = o.count.of.text, o.count.of.compared
			return same == o.count.of && len(c.arms) == len(o.count.arms)
		})
		counts = append(counts, o.count)
	}
	return counts
}

func (m *measurement) sampledProfiles(arms []*arm, cold bool, dirs []string) (lines []string) {
	var cpus []*profile.Profile
	for _, a := range arms {
		cpu, described, err := m.profileArm(a, cold, dirs)
		if lines = append(lines, described...); err != nil {
			return append(lines, "no profile: "+err.Error())
		}
		cpus = append(cpus, cpu)
	}
	if m.form == comparison && len(cpus) == 2 {
		lines = slices.Concat(grown(cpus[0], cpus[1]), lines)
	}
	return lines
}

func (m *measurement) toProfile() (arms []*arm, cold bool) {
	for _, o := range m.outcomes {
		// An exact profile of work says all that these would.
		ofWork := o.count != nil && o.count.of.kind >= statementsKind
		if m.fails(o) && !ofWork {
			arms, cold = append(arms, o.arms...), cold || !o.warmShows
		}
	}
	if m.settings.profile != "" {
		return m.arms, m.settings.profile == "cold"
	}
	if m.form == comparison && arms != nil {
		return m.arms, cold
	}
	// The largest sizes that failed show the most.
	arms = slices.DeleteFunc(slices.Clone(m.arms), func(a *arm) bool { return !slices.Contains(arms, a) })
	return arms[max(0, len(arms)-2):], cold
}

// profileDirs returns folders that outlive the test, the one to announce first.
func (m *measurement) profileDirs() (dirs []string, err error) {
	if flag.Lookup("test.artifacts").Value.String() == "true" {
		dirs = append(dirs, m.tb.ArtifactDir())
	}
	if m.settings.out != "" {
		dir := filepath.Join(m.settings.out, "profiles", results.FileName(host.Package()))
		return append(dirs, dir), os.MkdirAll(dir, 0o777)
	}
	if dirs == nil {
		dir, err := scratch.ForProfiles(host.TempDir)
		return []string{dir}, err
	}
	return dirs, nil
}

func (m *measurement) profileArm(a *arm, cold bool, dirs []string) (cpu *profile.Profile, lines []string, err error) {
	cpu, origin, err := m.cpuProfile(a, cold)
	if err != nil {
		return nil, nil, err
	}
	allocs, err := m.allocProfile(a, cold, "")
	if err != nil {
		return nil, nil, err
	}
	cpuPath, err := m.keepProfile(a, "cpu", cpu, dirs)
	if err != nil {
		return nil, nil, err
	}
	allocsPath, err := m.keepProfile(a, "allocs", allocs, dirs)
	if err != nil {
		return nil, nil, err
	}
	if a.label != "" {
		lines = append(lines, a.about("profiled alone"))
	}
	lines = append(lines, fmt.Sprintf("hottest: %s (%s)", shares(profile.Hottest(cpu, 3), ", "), origin))
	if path := profile.HotPath(cpu); len(path) > 0 {
		lines = append(lines, "path:    "+shares(path, " > "))
	}
	if len(a.samples.cold) > 0 {
		if e := whole(a.samples.typical(!cold)); e.CPU() < 0.8*e.Time() {
			lines = append(lines, fmt.Sprintf("blocked: %s of the episode is spent sleeping or waiting, which a CPU profile does not show", human.Percent(1-e.CPU()/e.Time())))
		}
	}
	return cpu, append(lines,
		"profile: "+shell.Join("go", "tool", "pprof", cpuPath),
		"allocs:  "+shell.Join("go", "tool", "pprof", allocsPath)), nil
}

// cpuProfile returns a profile weighted as one episode, and says where its samples came from.
func (m *measurement) cpuProfile(a *arm, cold bool) (p *profile.Profile, origin string, err error) {
	const (
		replay       = 300 * time.Millisecond
		wanted, few  = 50, 5 // samples
		coldPatience = 3 * time.Second
		// If so many processes have cold episodes so short, patience would not get one sample.
		trial, hopeless = 10, 30 * time.Microsecond
	)
	var taken []*profile.Profile
	var samples int
	var cpu float64
	take := func(requests ...child.Request) error {
		episodes, err := m.runFresh(a, requests...)
		if err != nil {
			return err
		}
		e := episodes[len(episodes)-1]
		p, err := profile.ScenarioCPU(e.Profile, e.SetupWorkers)
		if err == nil {
			taken, samples, cpu = append(taken, p), samples+profile.Samples(p), cpu+whole(e).CPU()
		}
		return err
	}
	// A process has one cold episode, which may be far shorter than the profiler's tick.
	for start := time.Now(); cold && samples < wanted; {
		if spent := time.Since(start); spent > coldPatience && samples >= few || spent > 3*coldPatience {
			break
		}
		if len(taken) >= trial && cpu < float64(len(taken))*float64(hopeless) {
			break
		}
		if err := take(child.Request{Mode: episode.CPUProfile}); err != nil {
			return nil, "", err
		}
	}
	origin = "the cold episodes of " + human.Plural(len(taken), "process")
	if samples == 0 {
		taken, cpu, origin = nil, 0, "replays of a warm episode"
		d := replay
		if m.form == comparison {
			d *= 3 // a difference needs more samples than a ranking
		}
		if err := take(child.Request{Mode: episode.Time}, child.Request{Mode: episode.CPUProfile, Duration: d}); err != nil {
			return nil, "", err
		}
	}
	if p, err = profile.Merge(taken); err != nil {
		return nil, "", err
	}
	profile.Rescale(p, cpu/float64(len(taken)))
	return p, human.Plural(samples, "sample") + " from " + origin, nil
}

func (m *measurement) allocProfile(a *arm, cold bool, phase string) (*profile.Profile, error) {
	requests := []child.Request{{Mode: episode.Time}, {Mode: episode.AllocProfile}}
	if cold {
		requests = requests[1:]
	}
	c, err := m.command(a, episode.AllocProfile)
	if err != nil {
		return nil, err
	}
	c.Phase = phase
	p, err := child.Start(c)
	if err != nil {
		return nil, err
	}
	episodes, err := a.runAll(p, requests...)
	if err != nil {
		return nil, err
	}
	return profile.ScenarioAllocs(episodes[len(episodes)-1].Profile)
}

// keepProfile writes a profile to each of dirs, announces the first, and returns its path.
func (m *measurement) keepProfile(a *arm, kind string, p *profile.Profile, dirs []string) (string, error) {
	name := results.FileName(strings.TrimSuffix(m.name+"/"+a.label, "/")) + "." + kind + ".pprof"
	for _, dir := range dirs {
		if err := profile.Write(filepath.Join(dir, name), p); err != nil {
			return "", err
		}
	}
	if m.settings.out != "" {
		a.note.Profiles = append(a.note.Profiles, "profiles/"+results.FileName(host.Package())+"/"+name)
	}
	path := filepath.Join(dirs[0], name)
	m.tb.Attr(strings.TrimSuffix("perftest."+kind+"-profile."+a.label, "."), path)
	return path, nil
}

func shares(list []profile.Share, separator string) string {
	if len(list) == 0 {
		return "nothing used the CPU long enough to be sampled"
	}
	var words []string
	for _, s := range list {
		words = append(words, fmt.Sprintf("%s %.0f%%", funcname.Short(s.Function), 100*s.Share))
	}
	return strings.Join(words, separator)
}

func grown(base, variant *profile.Profile) []string {
	growths := profile.Grown(base, variant, 5)
	if len(growths) == 0 {
		return []string{"no function grew by more than the profiles can resolve"}
	}
	rows := [][]string{{"functions that grew", "base", "variant", ""}}
	for _, g := range growths {
		rows = append(rows, []string{funcname.Short(g.Function), human.Time(g.Base), human.Time(g.Variant), human.Signed(g.Variant-g.Base, human.Time)})
	}
	return human.Table(rows)
}
