package examples

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/perftest"
)

// plugin returns a WebAssembly module whose function "add" adds k, below 64, to its argument.
func plugin(k byte) []byte {
	return []byte{
		0, 'a', 's', 'm', 1, 0, 0, 0,
		1, 6, 1, 0x60, 1, 0x7f, 1, 0x7f, // types: i32 -> i32
		3, 2, 1, 0, // functions
		7, 7, 1, 3, 'a', 'd', 'd', 0, 0, // exports
		10, 9, 1, 7, 0, 0x20, 0, 0x41, k, 0x6a, 0x0b, // code: local.get 0, i32.const k, i32.add
	}
}

// plugins loads and calls a plugin at each of 8 steps, of which so many are distinct.
func plugins(distinct int) perftest.Scenario {
	return func(s *perftest.S) {
		ctx := s.Context()
		rt := wazero.NewRuntime(ctx)
		defer rt.Close(ctx)
		for i := range s.Steps(8) {
			var add api.Function
			s.Phase("compile", func() {
				compiled, err := rt.CompileModule(ctx, plugin(byte(i%distinct)))
				require.NoError(s, err)
				module, err := rt.InstantiateModule(ctx, compiled, wazero.NewModuleConfig().WithName(""))
				require.NoError(s, err)
				add = module.ExportedFunction("add")
			})
			s.Steady("call", func() {
				_, err := add.Call(ctx, 1)
				require.NoError(s, err)
			})
		}
	}
}

// Eight calls of CompileModule say nothing about how often wazero compiles.
func TestWazero(t *testing.T) {
	slow.Skip(t)
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("wazero has no compiler for this architecture")
	}
	compiles := perftest.Calls("github.com/tetratelabs/wazero/internal/engine/wazevo.(*engine).compileModule")
	t.Run("same", func(t *testing.T) { perftest.Run(t, plugins(1), compiles.Exactly(1)) })
	t.Run("changing", func(t *testing.T) { perftest.Run(t, plugins(8), compiles.Exactly(8)) })
}

func BenchmarkWazero(b *testing.B) { perftest.Run(b, plugins(8)) }
