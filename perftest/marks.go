package perftest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/run/instrument"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// commentMarks returns the marks that are comments. Far from the source there
// are none, and validateMark refuses a check that names one.
func (m *measurement) commentMarks() ([]instrument.CommentMark, error) {
	self, err := m.self()
	if unavailable(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return self.CommentMarks()
}

// unavailable reports whether err says that there is no toolchain or no source.
func unavailable(err error) bool {
	_, ok := errors.AsType[*instrument.MissingError](err)
	return ok
}

// packagesWithMark returns the packages in which the named mark is a comment.
func (m *measurement) packagesWithMark(name string) (pkgs []string, err error) {
	comments, err := m.commentMarks()
	for _, c := range comments {
		if c.Name == name {
			pkgs, err = append(pkgs, c.Package), errors.Join(err, c.Err)
		}
	}
	return pkgs, err
}

// validateMark refuses a mark, other than a comment, that nothing can hit. Its
// count is zero whatever the code does, as when its name is misspelt.
func (m *measurement) validateMark(name string) error {
	var hit, made []string // made by production code
	for _, a := range m.arms {
		for _, e := range []*episode.Episode{a.counts.cold, a.counts.warm} {
			for _, t := range append(e.In(""), e.Setup).Targets() {
				hit = append(hit, t.Mark)
			}
			for _, o := range e.Origins {
				if !strings.HasSuffix(o.File, "_test.go") {
					made = append(made, o.Name)
				}
			}
		}
	}
	if slices.Contains(hit, name) {
		return nil
	}
	self, err := m.self()
	switch {
	case unavailable(err) && slices.Contains(made, name):
		return nil
	case unavailable(err):
		return fmt.Errorf("no production code made the mark %q, and to look for it elsewhere %w%s", name, err, instrument.Offer(name, made))
	case err != nil:
		return err
	}
	marks, err := self.Marks()
	if err != nil {
		return err
	}
	// The source cannot tell a computed name, but the run can.
	_, spelt := marks.Hit[name]
	if marks.MayHit(name) || !spelt && slices.Contains(made, name) {
		return nil
	}
	comments, err := self.CommentMarks()
	if err != nil {
		return err
	}
	others := slices.Concat(hit, made, slices.DeleteFunc(slices.Collect(maps.Keys(marks.Hit)), func(n string) bool { return !marks.Hit[n] }))
	for _, c := range comments {
		others = append(others, c.Name)
	}
	others = slices.DeleteFunc(others, func(n string) bool { return n == name })
	return fmt.Errorf("nothing can hit the mark %q: no code calls Hit on a mark of that name, and no //perftest:mark comment has it%s",
		name, instrument.Offer(name, others))
}
