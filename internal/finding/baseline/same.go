package baseline

import (
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

func identical(e, f entry) bool {
	return e.Sub == f.Sub && e.Code == f.Code && (e.Message == f.Message || e.Message == "")
}

// sameFault reports whether the stored entry e records the fault that f, of the
// same check and benchmark, has today.
//
// A message says what the fault is and names what has it, so if that is the
// same, the line may have been rewritten at will. If the line is the same, the
// message may name other variables and witnesses, but must read alike.
func sameFault(e, f entry) bool {
	if e.Message == "" {
		return sameLine(e.Code, f.Code) && mayBeSub(e, f)
	}
	was, is := words(e.Message), words(f.Message)
	return e.Sub == f.Sub && (slices.Equal(was, is) || sameLine(e.Code, f.Code) && alike(was, is))
}

var repeatNumber = regexp.MustCompile(`#\d\d+`)

// mayBeSub reports whether e, which has no message, may be for f's sub-benchmark.
// The release that wrote it did not number like-named ones, and could work out
// other computed names than this one can.
func mayBeSub(e, f entry) bool {
	unnamed := e.Code != "" && (e.Sub == "" || f.Sub == "")
	return unnamed || e.Sub == f.Sub || e.Sub == repeatNumber.ReplaceAllString(f.Sub, "")
}

var figure = regexp.MustCompile(`\b\d[\d.,]*`)

// words splits a message, without the figures in it: an audit's change with any edit.
func words(message string) []string { return strings.Fields(figure.ReplaceAllString(message, "0")) }

// alike reports whether two messages share most of their words.
func alike(a, b []string) bool {
	const leastShare = 0.6
	shared, rest := 0, slices.Clone(b)
	for _, word := range a {
		if i := slices.Index(rest, word); i >= 0 {
			shared, rest = shared+1, slices.Delete(rest, i, i+1)
		}
	}
	return float64(shared) >= leastShare*float64(min(len(a), len(b)))
}

// sameLine reports whether a line of code is the recorded one, give or take its
// layout, its comment, its literals and the names of its variables.
func sameLine(recorded, line string) bool {
	if recorded == "" {
		return true // there is nothing to hold the line to
	}
	a, b := shape(recorded), shape(line)
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(a) == 0 {
		return recorded == line
	}
	// One may have been broken after a bracket or a comma, and go on below.
	broken := slices.Contains([]string{"{", "(", ","}, a[len(a)-1])
	return slices.Equal(a, b) || broken && slices.Equal(a, b[:len(a)])
}

// shape returns the tokens of a line, with "_" for each literal and for each
// name that is neither called nor selected: the shape of "n := s.Get(k, 1)" is
// "_ := _ . Get ( _ , _ )".
func shape(line string) []string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(line)), []byte(line), nil, 0)
	var tokens []string
	var last token.Token
	var lastName string
	for {
		_, tok, text := s.Scan()
		switch {
		case tok == token.EOF:
			return tokens
		case tok == token.SEMICOLON && text == "\n":
			continue // the scanner's own, at the end
		case tok == token.IDENT && last == token.PERIOD:
			tokens = append(tokens, text)
		case tok.IsLiteral():
			tokens = append(tokens, "_")
		case tok == token.LPAREN && last == token.IDENT:
			tokens = append(tokens[:len(tokens)-1], lastName, "(")
		default:
			tokens = append(tokens, tok.String())
		}
		last, lastName = tok, text
	}
}
