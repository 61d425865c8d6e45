package report

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/perfvet/perfvet/internal/text/human"
)

// printable spells out, as Go would, whatever in s is not visible text: line
// breaks, terminal escapes, direction overrides and bytes that are not UTF-8.
func printable(s string) string {
	plain := 0 // every field of every CSV file comes through here
	for plain < len(s) && ' ' <= s[plain] && s[plain] <= '~' {
		plain++
	}
	if plain == len(s) {
		return s
	}
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError || !unicode.IsGraphic(r) {
			b.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		} else {
			b.WriteRune(r)
		}
		s = s[size:]
	}
	return b.String()
}

func whole(n int) string { return human.Number(float64(n)) }

// some lists the first few of names.
func some(names []string) string { return human.List(names, 6) }

// joined joins the parts that are not empty.
func joined(sep string, parts ...string) string {
	var kept []string
	for _, p := range parts {
		if p != "" {
			kept = append(kept, p)
		}
	}
	return strings.Join(kept, sep)
}

func place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// A namer hands out file names that need no quoting in a path, a link or a
// shell, and that differ even where letter case does not count.
type namer map[string]int

// reservedName matches the empty name, those of the report's own files, and Windows's devices.
var reservedName = regexp.MustCompile(`(?i)^(|results|checks|shapes|con|prn|aux|nul|com\d|lpt\d)$`)

// name returns a new name that starts like stem and has no dot.
func (taken namer) name(stem string) string {
	const longest, tail = 80, 20
	words := strings.FieldsFunc(stem, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	})
	stem = strings.Join(words, "-")
	if len(stem) > longest { // the end says what kind of profile it is
		stem = stem[:longest-tail] + stem[len(stem)-tail:]
	}
	if reservedName.MatchString(stem) {
		stem += "_"
	}
	for name, key := stem, strings.ToLower(stem); ; name = fmt.Sprintf("%s-%d", stem, taken[key]) {
		if own := strings.ToLower(name); taken[own] == 0 {
			taken[own] = 1
			return name
		}
		taken[key]++
	}
}
