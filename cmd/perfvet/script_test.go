package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/perfvet/perfvet/internal/testutil/script"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"perfvet": main})
}

func TestScript(t *testing.T) { script.RunRest(t) }
