package shop

import (
	"math/rand"
	"slices"
	"sort"
	"strconv"
	"strings"
	"testing"
)

func BenchmarkRank(b *testing.B) {
	xs := rand.Perm(1000)
	for b.Loop() {
		Rank(xs) // want `Rank sorts xs in place`
	}
}

func BenchmarkAliasIsNoCopy(b *testing.B) {
	xs := rand.Perm(1000)
	for b.Loop() {
		work := xs[:]
		Rank(work) // want `Rank sorts work in place`
	}
}

func BenchmarkCopiedOnce(b *testing.B) {
	xs := rand.Perm(1000)
	work := slices.Clone(xs)
	for b.Loop() {
		sort.Ints(work) // want `sort.Ints sorts work in place`
	}
}

func BenchmarkChecked(b *testing.B) {
	xs := rand.Perm(1000)
	for b.Loop() {
		Rank(xs) // want `Rank sorts xs in place`
		if !slices.IsSorted(xs) {
			b.Fatal("out of order")
		}
	}
}

func BenchmarkInterface(b *testing.B) {
	words := strings.Fields(poem)
	for b.Loop() {
		sort.Sort(ByLen(words)) // want `sort.Sort sorts ByLen\(words\) in place`
	}
}

var samples = []float64{9, 2, 7, 4, 5}

func BenchmarkMedian(b *testing.B) {
	for b.Loop() {
		Median(samples) // want `Median sorts samples in place`
	}
}

func BenchmarkFewInputs(b *testing.B) {
	inputs := [][]int{rand.Perm(100), rand.Perm(100)}
	for i := range b.N {
		Rank(inputs[i%len(inputs)]) // want `Rank sorts inputs\[i % len\(inputs\)\] in place`
	}
}

func BenchmarkAllInputs(b *testing.B) {
	inputs := [][]int{rand.Perm(100), rand.Perm(100)}
	for b.Loop() {
		for _, xs := range inputs {
			Rank(xs) // want `Rank sorts xs in place`
		}
	}
}

func BenchmarkInputEach(b *testing.B) {
	inputs := make([][]int, b.N)
	for i := range inputs {
		inputs[i] = rand.Perm(10)
	}
	b.ResetTimer()
	for i := range b.N {
		Rank(inputs[i])
	}
}

func BenchmarkInsertion(b *testing.B) {
	for _, n := range []int{50, 100} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			xs := rand.Perm(n)
			for b.Loop() {
				Insertion(xs) // want `Insertion sorts xs in place`
			}
		})
	}
}

func BenchmarkInsertionLarge(b *testing.B) {
	xs := rand.Perm(100_000)
	for b.Loop() {
		Insertion(xs) // want `Insertion sorts xs in place`
	}
}

func BenchmarkQuickSort(b *testing.B) {
	xs := rand.Perm(200)
	for b.Loop() {
		QuickSort(xs) // want `QuickSort sorts xs in place`
	}
}

func BenchmarkSameEachTime(b *testing.B) {
	xs, work := rand.Perm(100), make([]int, 100)
	b.Run("copy", func(b *testing.B) {
		for b.Loop() {
			copy(work, xs)
			Rank(work)
		}
	})
	b.Run("clone", func(b *testing.B) {
		for b.Loop() {
			Rank(slices.Clone(xs))
			Ranked(xs)
		}
	})
	b.Run("shuffle", func(b *testing.B) {
		for b.Loop() {
			rand.Shuffle(len(work), func(i, j int) { work[i], work[j] = work[j], work[i] })
			Rank(work)
		}
	})
	b.Run("reverse", func(b *testing.B) {
		for b.Loop() {
			Reverse(xs)
		}
	})
	b.Run("presorted", func(b *testing.B) {
		for b.Loop() {
			Rank(xs)
		}
	})
}

func BenchmarkInOrderToBeginWith(b *testing.B) {
	xs := []int{1, 2, 3, 4}
	for b.Loop() {
		Rank(xs)
		Insertion(xs)
	}
}

func BenchmarkBehindGuards(b *testing.B) {
	inputs := [][]int{rand.Perm(100), rand.Perm(100)}
	for i := range b.N {
		k := i % len(inputs)
		if len(inputs) > 0 {
			Arrange(inputs[k]) // want `Arrange sorts inputs\[k\] in place`
		}
	}
}

func BenchmarkInstantiated(b *testing.B) {
	xs := rand.Perm(100)
	for b.Loop() {
		Rank[int](xs) // want `Rank sorts xs in place`
	}
}

// An everyday word declares nothing.
func BenchmarkRankFullShelf(b *testing.B) {
	xs := rand.Perm(100)
	for b.Loop() {
		Rank(xs) // want `Rank sorts xs in place`
	}
}

func BenchmarkNotItsInput(b *testing.B) {
	xs, scratch := rand.Perm(100), rand.Perm(100)
	for b.Loop() {
		RankInto(scratch, nil)
		RankIf(xs, false)
	}
}

func rising(n int) []int {
	xs := make([]int, n)
	for i := range xs {
		xs[i] = 2 * i
	}
	return xs
}

func BenchmarkRising(b *testing.B) {
	xs := rising(100)
	for b.Loop() {
		Rank(xs)
	}
}

type entry struct{ id, weight int }

func newEntry(id, weight int) entry { return entry{id, weight} }

func BenchmarkAppendedInOrder(b *testing.B) {
	var entries []entry
	for i := range 100 {
		entries = append(entries, newEntry(i, 0))
	}
	for b.Loop() {
		slices.SortFunc(entries, func(x, y entry) int { return x.id - y.id })
	}
}

func BenchmarkAppendedAtRandom(b *testing.B) {
	var entries []entry
	for i := range 100 {
		entries = append(entries, newEntry(rand.Int(), i))
	}
	for b.Loop() {
		slices.SortFunc(entries, func(x, y entry) int { return x.id - y.id }) // want `sorts entries in place`
	}
}

func BenchmarkAppendedFalling(b *testing.B) {
	var xs []int
	for i := 100; i > 0; i-- {
		xs = append(xs, i)
	}
	for b.Loop() {
		slices.Sort(xs) // want `sorts xs in place`
	}
}

func BenchmarkEveryFieldRising(b *testing.B) {
	entries := make([]entry, 100)
	for i := range entries {
		entries[i] = entry{id: i, weight: i + 1}
	}
	for b.Loop() {
		slices.SortFunc(entries, func(x, y entry) int { return x.weight - y.weight })
	}
}

type shelf struct{ books []int }

func upset(shelves []*shelf) {
	for _, s := range shelves {
		s.books[0] = s.books[0] * 7 % 11
	}
}

func BenchmarkTidyUpset(b *testing.B) {
	shelves := loadShelves()
	for b.Loop() {
		slices.SortFunc(shelves, func(a, b *shelf) int { return a.books[0] - b.books[0] })
		upset(shelves)
	}
}

var loadShelves = func() []*shelf { return []*shelf{{[]int{3}}, {[]int{1}}} }

func BenchmarkListsWithin(b *testing.B) {
	query := map[string][]string{"b": {"2"}, "a": {"1"}}
	for b.Loop() {
		canonical(query)
	}
}
