package fault

import (
	"slices"
	"strings"
)

// Promises is like [Benchmark.Declares] for the phrases that can mean nothing
// else. A benchmark that then does the opposite contradicts its name.
func (b Benchmark) Promises(intent Intent) (phrase string, ok bool) {
	phrase, ok = b.Declares(intent)
	return phrase, ok && slices.Contains(vocabularies[intent].certain, phrase)
}

// Opposite returns the siblings from which a phrase for intent sets b apart, as
// "BenchmarkGet" and "BenchmarkGetCold" are for "BenchmarkGetCached".
func (b Benchmark) Opposite(intent Intent) (siblings []string) {
	phrase, ok := b.Declares(intent)
	if !ok {
		return nil
	}
	words, want := Words(b.Name), strings.Fields(phrase)
	for from := 0; from+len(want) <= len(words); from++ {
		to := from + len(want)
		for _, name := range b.Siblings {
			pair := Benchmark{Name: b.Name, Siblings: []string{name}}
			if !slices.Equal(words[from:to], want) || !pair.apart(words[:from], words[to:], phrase) {
				continue
			}
			if _, too := (Benchmark{Name: name, Siblings: b.Siblings}).Declares(intent); !too {
				siblings = append(siblings, name)
			}
		}
	}
	return siblings
}

// Sized reports whether b's name promises an input of some size, by a word or
// by a number other than 0. In "ShortEmptyLine" and "NoSpaces/1024", a word for
// nothing then describes a part of that input.
func (b Benchmark) Sized() bool {
	_, sub, _ := strings.Cut(b.Name, "/")
	words := Words(b.Name)
	if Says(words[len(words)-1], vocabularies[Idle].certain...) {
		return false
	}
	isNumber := func(word string) bool { return strings.Trim(word, "0123456789") == "" && strings.Trim(word, "0") != "" }
	return Says(b.Name, vocabularies[Sized].certain...) || slices.ContainsFunc(Words(sub), isNumber)
}

// Rows reports whether two names are those of sub-benchmarks of one parent.
func Rows(a, b string) bool {
	i, j := strings.LastIndexByte(a, '/'), strings.LastIndexByte(b, '/')
	return i >= 0 && j >= 0 && a[:i] == b[:j] && a != b
}
