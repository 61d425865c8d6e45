package dataset

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// FileKey is the configuration key that tells apart the runs of one benchmark in several files.
const FileKey = "file"

// labelFiles adds a FileKey setting to all that was read from a file that shares
// a benchmark with another. Nothing else says that old.txt and new.txt measured
// different code.
func (r *reader) labelFiles() {
	sharing := map[*source]bool{}
	firstIn := map[benchmarkKey]*source{}
	for key := range r.benchmarks {
		src := key.src
		key.src = nil
		if other := firstIn[key]; other != nil {
			sharing[src], sharing[other] = true, true
		}
		firstIn[key] = src
	}
	labels := labelsOf(slices.Collect(maps.Keys(sharing)))
	labelled := map[benchmarkKey]*Env{}
	for key, b := range r.benchmarks {
		if !sharing[key.src] {
			continue
		}
		key = benchmarkKey{env: key.env, src: key.src}
		if labelled[key] == nil {
			labelled[key] = r.intern(b.withFile(labels[key.src]))
		}
		b.Env = labelled[key]
	}
}

// labelsOf names files by as few of the last elements of their paths as tell them all apart.
func labelsOf(files []*source) map[*source]string {
	labels := map[*source]string{}
	for depth := 1; ; depth++ {
		distinct, whole := map[string]bool{}, true
		for _, src := range files {
			parts := strings.Split(filepath.ToSlash(src.path), "/")
			whole = whole && depth >= len(parts)
			// A setting is one line.
			labels[src] = strings.Join(strings.Fields(strings.Join(parts[max(0, len(parts)-depth):], "/")), " ")
			distinct[labels[src]] = true
		}
		if len(distinct) == len(files) || whole {
			return labels
		}
	}
}

// withFile returns a copy of e with a FileKey setting. One that it has, as the
// results of an earlier report may, follows the new one.
func (e *Env) withFile(label string) *Env {
	with := *e
	with.Settings = slices.DeleteFunc(slices.Clone(e.Settings), func(s Setting) bool {
		if s.Key == FileKey {
			label += ": " + s.Value
		}
		return s.Key == FileKey
	})
	with.Settings = append(with.Settings, Setting{FileKey, label})
	slices.SortFunc(with.Settings, func(a, b Setting) int { return cmp.Compare(a.Key, b.Key) })
	return &with
}
