// Package human formats figures and tables for a reader.
package human

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Number formats x with three significant digits, or as a whole number with commas.
func Number(x float64) string {
	switch {
	case math.IsInf(x, 0):
		return strings.Replace(fmt.Sprint(x), "Inf", "∞", 1)
	case math.Abs(x) >= 100:
		return humanize.Commaf(math.Round(x))
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

// SI formats x with a prefix to its unit: 2.5 ms, 11 k.
func SI(x float64, unit string) string {
	var prefix string
	if !math.IsInf(x, 0) {
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64) // 999.9 µs is 1 ms
		x, prefix = humanize.ComputeSI(x)
	}
	return strings.TrimSpace(Number(x) + " " + prefix + unit)
}

// Time formats a time in nanoseconds.
func Time(ns float64) string {
	switch {
	case math.Abs(ns) >= 1e9:
		return Number(ns/1e9) + " s"
	case math.Abs(ns) < 1:
		return Number(ns) + " ns"
	}
	return SI(ns/1e9, "s")
}

// Rate formats so much of a unit per second: 2.5 k tokens/s.
func Rate(x float64, unit string) string {
	if x < 1000 {
		return Number(x) + " " + unit + "/s"
	}
	return SI(x, "") + " " + unit + "/s"
}

// Percent formats a fraction: 31%.
func Percent(x float64) string {
	if math.Abs(x) >= 0.1 {
		return Number(math.Round(100*x)) + "%"
	}
	return Number(math.Round(1e4*x)/100) + "%"
}

// Signed puts a plus before what format makes of x, unless x is negative.
func Signed(x float64, format func(float64) string) string {
	s := format(x)
	if strings.HasPrefix(s, "-") || strings.HasPrefix(s, "+") {
		return s
	}
	return "+" + s
}

// Times formats a factor: 137x.
func Times(x float64) string { return Number(x) + "x" }

// Plural formats a count of something with a regular plural: 1 step, 2,048 steps.
func Plural(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

// List joins items with commas, and past most of them says how many are left out.
func List(items []string, most int) string {
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// Table lays out rows of equal length as lines. The first and last columns hold
// words and those between hold figures. A column that is empty below its
// heading is left out.
func Table(rows [][]string) []string {
	lines := make([]string, len(rows))
	for col := range rows[0] {
		width, used := 0, false
		for i, row := range rows {
			width, used = max(width, utf8.RuneCountInString(row[col])), used || i > 0 && row[col] != ""
		}
		for i, row := range rows {
			switch {
			case !used:
			case col == 0:
				lines[i] = fmt.Sprintf("%-*s", width, row[col])
			case col == len(row)-1:
				lines[i] += "   " + row[col]
			default:
				lines[i] += fmt.Sprintf("   %*s", width, row[col])
			}
		}
	}
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return lines
}
