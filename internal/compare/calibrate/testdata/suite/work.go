// Package work is real work for perfvet compare to be calibrated on.
package work

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"
)

// A Task is one unit of work.
type Task struct {
	Name string
	Do   func()
}

// Run is one operation. The calibration changes Rounds to make it dearer.
func (t Task) Run() {
	for range Rounds {
		t.Do()
	}
}

func sorting[T any](name string, make func(int) T, sort func([]T)) Task {
	var input []T
	for _, n := range rand.New(rand.NewSource(1)).Perm(120) {
		input = append(input, make(n))
	}
	scratch := slices.Clone(input)
	return Task{name, func() { copy(scratch, input); sort(scratch) }}
}

// Sorts returns the sorting tasks.
func Sorts() []Task {
	same := func(n int) int { return n }
	return []Task{
		sorting("ints", same, slices.Sort),
		sorting("floats", func(n int) float64 { return float64(n) / 7 }, sort.Float64s),
		sorting("strings", func(n int) string { return fmt.Sprint("key-", n) }, sort.Strings),
		sorting("interface", same, func(s []int) { sort.Sort(sort.IntSlice(s)) }),
		sorting("reflect", same, func(s []int) { sort.Slice(s, func(i, j int) bool { return s[i] < s[j] }) }),
		sorting("stable", same, func(s []int) { slices.SortStableFunc(s, cmp.Compare) }),
	}
}

type record struct {
	ID    int
	Name  string
	Tags  []string
	Score float64
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// JSONs returns the JSON tasks.
func JSONs() []Task {
	var records []record
	for i := range 4 {
		records = append(records, record{i, fmt.Sprint("name ", i), []string{"red", "green"}, float64(i) / 3})
	}
	text, err := json.Marshal(records)
	must(err)
	var b bytes.Buffer
	return []Task{
		{"structs", func() { must(json.Unmarshal(text, new([]record))) }},
		{"maps", func() { must(json.Unmarshal(text, new([]map[string]any))) }},
		{"raw", func() { must(json.Unmarshal(text, new([]json.RawMessage))) }},
		{"encode", func() { b.Reset(); must(json.NewEncoder(&b).Encode(records)) }},
		{"compact", func() { b.Reset(); must(json.Compact(&b, text)) }},
		{"indent", func() { b.Reset(); must(json.Indent(&b, text, "", "\t")) }},
	}
}

// Regexps returns the regular expression tasks.
func Regexps() []Task {
	text := strings.Repeat("On 2024-03-17 bob@example.com paid 41.50 to Alice from 10.0.12.7, and so on. ", 2)
	find := func(name, pattern string) Task {
		re := regexp.MustCompile(pattern)
		return Task{name, func() { re.FindAllStringSubmatchIndex(text, -1) }}
	}
	spaces := regexp.MustCompile(`\s+`)
	return []Task{
		find("email", `[a-z]+@[a-z]+\.(com|org)`),
		find("date", `(\d{4})-(\d\d)-(\d\d)`),
		find("address", `\b\d{1,3}(\.\d{1,3}){3}\b`),
		find("words", `(?i)alice|bob|carol|dave`),
		{"replace", func() { spaces.ReplaceAllString(text, "_") }},
		{"compile", func() { regexp.MustCompile(`^(\w+)://([^/:]+)(:\d+)?(/[^?#]*)?(\?[^#]*)?$`) }},
	}
}

var sink int

// Maps returns the map tasks.
func Maps() []Task {
	var keys []string
	counts := map[string]int{}
	for i := range 2000 {
		keys = append(keys, fmt.Sprint("key-", i))
		counts[keys[i]] = i
	}
	return []Task{
		{"lookup", func() {
			for _, key := range keys[:300] {
				sink += counts[key]
			}
		}},
		{"build", func() {
			seen := map[int]bool{}
			for i := range 100 {
				seen[i*7] = true
			}
			sink += len(seen)
		}},
	}
}

// Parallel returns a task that many goroutines may do at once.
func Parallel() Task {
	text := strings.Repeat("The quick brown fox jumps over the lazy dog. ", 8)
	return Task{"words", func() { slices.Sort(strings.Fields(strings.ToLower(text))) }}
}

// Nap sleeps. The calibration lengthens that, which adds no instructions.
func Nap() { time.Sleep(NapTime * time.Millisecond) }

var locks [64]struct {
	sync.Mutex
	_ [56]byte // a cache line each
}

// Guarded does a task under a worker's lock. The calibration has the workers
// share one, which adds little but waiting.
func Guarded(worker int, t Task) {
	lock := &locks[worker%Locks]
	lock.Lock()
	defer lock.Unlock()
	t.Run()
}

// Walk reads a part of table from an offset, and returns the next. The
// calibration changes the stride, which adds only cache misses.
func Walk(table []int32, at int) int {
	for range 10_000 {
		sink += int(table[at])
		at = (at + Stride) & (len(table) - 1)
	}
	return at
}
