package perftest

import (
	"fmt"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/perfvet/perfvet/internal/run/funcname"
)

// callSite lists the places on the caller's stack that are the user's. They
// tell TestX of package m from TestX of package m_test, whose names are the
// same, and they are alike in every build of the test.
func callSite() string {
	var site strings.Builder
	pcs := make([]uintptr, 64)
	for frames, more := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs)]), true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if strings.HasSuffix(f.File, "_test.go") && !funcname.InHarness(f.Function, f.File) {
			site.WriteString(path.Base(f.File) + ":" + strconv.Itoa(f.Line) + " ")
		}
	}
	return site.String()
}

// sites holds, by a test's name, the call sites that have measured under it.
var sites struct {
	sync.Mutex
	byName map[string][]string
}

// keptName returns the name that results and profiles are kept under: the
// test's, numbered as package testing numbers subtests if a namesake came first.
func keptName(test, site string) string {
	sites.Lock()
	defer sites.Unlock()
	if sites.byName == nil {
		sites.byName = map[string][]string{}
	}
	if !slices.Contains(sites.byName[test], site) {
		sites.byName[test] = append(sites.byName[test], site)
	}
	if i := slices.Index(sites.byName[test], site); i > 0 {
		return fmt.Sprintf("%s#%02d", test, i)
	}
	return test
}

// validateName refuses a subtest that only its turn tells from a namesake, as
// in x and x#01, if a child process might give the turns to other cases.
func (m *measurement) validateName() error {
	if !strings.Contains(m.tb.Name(), "#") {
		return nil
	}
	number := regexp.MustCompile(`(#\d\d+)(/|$)`).FindStringSubmatch(m.tb.Name())
	if number == nil {
		return nil
	}
	const problem = "package testing numbered this subtest, since another has its name: give each a name of its own. " +
		"A child process finds a subtest by that number"
	self, err := m.self()
	if err != nil {
		return fmt.Errorf("%s, and to tell whether they start in a fixed order %w", problem, err)
	}
	test, _, _ := strings.Cut(m.tb.Name(), "/")
	place, err := self.Unordered(test, number[1])
	if err != nil || place == "" {
		return err
	}
	return fmt.Errorf("%s, and their order may be that of a map (%s)", problem, place)
}
