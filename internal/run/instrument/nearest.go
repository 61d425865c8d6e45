package instrument

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// nearest returns the few candidates that are spelt most like want, either in
// full or as short abbreviates both.
func nearest(want string, candidates []string, short func(string) string) []string {
	distances := map[string]int{}
	for _, c := range candidates {
		distances[c] = min(distance(want, c), 1+distance(short(want), short(c)))
	}
	return closest(distances)
}

// closest returns up to three keys with the least distances, leaving out any
// that is clearly further off than the best.
func closest(distances map[string]int) []string {
	names := slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), strings.Compare(a, b))
	})
	n := min(3, len(names))
	for n > 1 && distances[names[n-1]] > distances[names[0]]+1 {
		n--
	}
	return names[:n]
}

// offer returns the end of a message that suggests names.
func offer(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; nearest: " + strings.Join(names, ", ")
}

// distance returns the edit distance between a and b, ignoring letter case.
func distance(a, b string) int {
	x, y := []rune(strings.ToLower(a)), []rune(strings.ToLower(b))
	row := make([]int, len(y)+1)
	for j := range row {
		row[j] = j
	}
	for i := range x {
		diagonal := row[0]
		row[0] = i + 1
		for j := range y {
			if x[i] != y[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(y)]
}
