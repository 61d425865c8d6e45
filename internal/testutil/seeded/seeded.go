// Package seeded makes property tests repeatable: they draw the same values on
// every run unless -rapid.seed or RAPID_SEED asks for others.
package seeded

import (
	"flag"
	"os"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var fix = sync.OnceFunc(func() {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // a valid number cannot be refused
	}
})

// Main runs a package's tests with a fixed seed. Call it from TestMain.
func Main(m *testing.M) {
	flag.Parse()
	fix()
	os.Exit(m.Run())
}

// Check is [rapid.Check] with a fixed seed.
func Check(t *testing.T, prop func(*rapid.T)) {
	t.Helper()
	fix()
	rapid.Check(t, prop)
}
