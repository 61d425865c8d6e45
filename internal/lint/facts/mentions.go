package facts

import (
	"bytes"
	"go/scanner"
	"go/token"
	"maps"
	"os"
	"slices"
	"strings"
)

// Mentions returns the sorted identifiers in the named files, which are Go for
// other builds, assembly or C. A name that follows a dot is also listed with
// the dot. Test files are left out.
func Mentions(files []string) ([]string, error) {
	names := map[string]bool{}
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") || strings.HasSuffix(name, ".syso") {
			continue
		}
		src, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		src = bytes.ReplaceAll(src, []byte("·"), []byte(".")) // assembly's dot
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(name, -1, len(src)), src, nil, 0)
		for prev := token.ILLEGAL; prev != token.EOF; {
			_, tok, text := s.Scan()
			if tok == token.IDENT {
				names[text] = true
				if prev == token.PERIOD {
					names["."+text] = true
				}
			}
			prev = tok
		}
	}
	return slices.Sorted(maps.Keys(names)), nil
}

// Outsiders returns a stand-in for files that are not analysed but may call
// production, so that whatever they mention is reached.
func Outsiders(files []string) ([]*Package, error) {
	if len(files) == 0 {
		return nil, nil
	}
	mentions, err := Mentions(files)
	return []*Package{{Path: "internal", Mentions: mentions}}, err
}
