package symtab

import (
	"os"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOwnBinary(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("addresses are those of ELF, and go test strips the symbols that Windows needs")
	}
	self, err := os.Executable()
	require.NoError(t, err)
	table, err := Read(self)
	require.NoError(t, err)

	fn := runtime.FuncForPC(reflect.ValueOf(TestOwnBinary).Pointer())
	file, line := fn.FileLine(fn.Entry())
	place, ok := table.Locate(uint64(fn.Entry()))
	require.True(t, ok)
	assert.Equal(t, Place{fn.Name(), file, line}, place)
	_, ok = table.Locate(1)
	assert.False(t, ok)

	funcs := table.Funcs()
	assert.True(t, slices.ContainsFunc(funcs, func(f Func) bool { return f.Place == place && f.Size > 100 }))
	if runtime.GOARCH == "amd64" { // on arm64 it is the assembler that pads, so any layout gives the same size
		assert.True(t, slices.ContainsFunc(funcs, func(f Func) bool { return f.Size%16 != 0 }), "sizes leave out the padding")
	}
}

func TestNotABinary(t *testing.T) {
	_, err := Read("symtab.go")
	assert.ErrorIs(t, err, errNoTable)
}
