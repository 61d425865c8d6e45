package fault

import (
	"slices"
	"strconv"
	"strings"
)

// Promises is like [Benchmark.Declares] for the phrases that can mean nothing
// else. A benchmark that then does the opposite contradicts its name.
func (b Benchmark) Promises(intent Intent) (phrase string, ok bool) {
	phrase, ok = b.Declares(intent)
	v := vocabularies[intent]
	return phrase, ok && slices.Contains(v.certain, phrase) && !slices.Contains(v.loose, phrase)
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

// Negates reports whether name a denies a word of name b, as "CheckNoOverlap" does one
// of "CheckOverlapEarly". What both say by naming the timed function does not count.
func Negates(a, b, timed string) bool {
	beyond := func(name string) string {
		return strings.Replace(strings.Join(Words(name), " "), strings.Join(Words(timed), " "), "", 1)
	}
	a, b = beyond(a), beyond(b)
	return slices.ContainsFunc(Words(b), func(word string) bool {
		return slices.ContainsFunc(negations, func(no string) bool { return Says(a, no+" "+word) }) &&
			!slices.ContainsFunc(negations, func(no string) bool { return Says(b, no+" "+word) })
	})
}

// Beyond returns the words of name a that name b lacks. A number and its unit are one word.
func Beyond(a, b string) []string {
	others := withUnits(Words(b))
	return slices.DeleteFunc(withUnits(Words(a)), func(word string) bool { return slices.Contains(others, word) })
}

// Rows reports whether two names are those of sub-benchmarks of one parent.
func Rows(a, b string) bool {
	i, j := strings.LastIndexByte(a, '/'), strings.LastIndexByte(b, '/')
	return i >= 0 && j >= 0 && a[:i] == b[:j] && a != b
}

// SizesApart reports whether two names differ only in the size that they
// promise, and by much: "ShortText" and "LongText", or "Sum/16" and "Sum/4KB".
func SizesApart(a, b string) bool {
	x, y := withUnits(Words(a)), withUnits(Words(b))
	if len(x) != len(y) {
		return false
	}
	apart := false
	for i := range x {
		if x[i] == y[i] {
			continue
		}
		// A number that has a label is a size only if that says so.
		labelled := i > 0 && strings.Contains(strings.ToLower(a), x[i-1]+"=") && !slices.Contains(sizeLabels, x[i-1])
		if apart = isSizeWord(x[i]) && isSizeWord(y[i]) || !labelled && numbersApart(x[i], y[i]); !apart {
			return false
		}
	}
	return apart
}

var sizeLabels = []string{"n", "size", "len", "length", "count", "bytes", "items", "elements", "rows", "lines", "words"}

func isSizeWord(word string) bool {
	return word == "empty" || slices.Contains(vocabularies[Sized].certain, word)
}

// numbersApart reports whether two words are numbers that can hardly be levels, offsets or widths.
func numbersApart(a, b string) bool {
	x, errX := strconv.Atoi(a)
	y, errY := strconv.Atoi(b)
	return errX == nil && errY == nil && max(x, y) >= 100 && max(x, y)/4 >= min(x, y)
}

var unitZeros = map[string]string{"b": "", "k": "000", "kb": "000", "ki": "000", "m": "000000", "mb": "000000", "mi": "000000"}

// withUnits joins each number to the units that follow it: 4, ki and b become 4000.
func withUnits(words []string) (joined []string) {
	for _, word := range words {
		zeros, isUnit := unitZeros[word]
		if last := len(joined) - 1; isUnit && last >= 0 && strings.Trim(joined[last], "0123456789") == "" {
			joined[last] += zeros
		} else {
			joined = append(joined, word)
		}
	}
	return joined
}
