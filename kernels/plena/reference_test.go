package plena

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// reference is testdata/reference.json, which the simulator's own Python
// models produced. A field that is not declared here fails the test, so no
// value goes unchecked.
type reference struct {
	ProducedBy  string `json:"produced_by"`
	Conventions string
	Cases       []referenceCase
	Asm         struct {
		Text                 string
		Instructions, Cycles map[string]int64
		ByType               map[string]int64 `json:"by_type"`
		TotalInstructions    int64            `json:"total_instructions"`
		TotalCycles          int64            `json:"total_cycles"`
	}
	Roofline []struct {
		Seq, Hidden, Intermediate, MLEN int64

		HBMWidth          int64   `json:"HBM_WIDTH"`
		Latency           float64 `json:"latency_ns"`
		Bytes             int64   `json:"hbm_bytes"`
		FLOPs             int64   `json:"total_flops"`
		Intensity         float64 `json:"arithmetic_intensity"`
		Achieved          float64 `json:"achieved_gflops"`
		AchievedBandwidth float64 `json:"achieved_bw_gbs"`
		PeakBandwidth     float64 `json:"peak_bw_gbs"`
		Peak              float64 `json:"peak_gflops"`
		Ridge             float64 `json:"ridge_point"`
		Efficiency        float64 `json:"efficiency_pct"`
		Bottleneck        string
	}
	Cubic []struct{ M, K, N, BLEN, Cycles int64 } `json:"gemm_cubic"`
	Array []struct {
		M, K, N, MLEN, BLEN int64

		Cycles int64 `json:"sim_cycles"`
		RTL    int64 `json:"rtl_estimate"`
	} `json:"gemm_array"`
}

type referenceCase struct {
	Hardware       map[string]int64
	Model          json.RawMessage
	Batch, Devices int64

	Input           int64          `json:"input_len"`
	Output          int64          `json:"output_len"`
	Prefill         referenceLayer `json:"prefill_layer"`
	WholeTile       referenceLayer `json:"prefill_layer_full_tile"`
	FirstDecode     referenceLayer `json:"first_decode_layer"`
	PrefillCycles   int64          `json:"prefill_cycles"`
	DecodeCycles    int64          `json:"decode_cycles"`
	TTFT            float64        `json:"ttft_s"`
	TokensPerSecond float64        `json:"tokens_per_s"`
	LLaDA           struct {
		Steps           int64
		StepCycles      int64   `json:"step_cycles"`
		Seconds         float64 `json:"total_s"`
		TokensPerSecond float64 `json:"tokens_per_s"`
	}
	Utilisation struct {
		Prefill, Decode struct{ Attention, FFN referenceUsage }
		Overall         float64 `json:"overall_utilization"`
	}
}

type referenceLayer struct {
	RMS, Projection, Attention, Residual, FFN int64

	Total int64 `json:"layer"`
}

type referenceUsage struct{ Attainable, Theoretical, Utilization float64 }

func TestReference(t *testing.T) {
	data, err := os.ReadFile("testdata/reference.json")
	require.NoError(t, err)
	var ref reference
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	require.NoError(t, dec.Decode(&ref))
	require.NotEmpty(t, ref.Cases)

	for i, c := range ref.Cases {
		t.Run(fmt.Sprint("case", i), c.check)
	}
	t.Run("asm", func(t *testing.T) {
		p, err := ProfileAssembly(Behavior(), write(t, "layer.asm", ref.Asm.Text))
		require.NoError(t, err)
		instructions, cycles, units := map[string]int64{}, map[string]int64{}, map[string]int64{}
		for _, s := range p.Sections {
			instructions[s.Name], cycles[s.Name] = s.Instructions, s.Cycles
		}
		for _, u := range p.Types {
			units[u.Name] = u.Instructions
		}
		assert.Equal(t, ref.Asm.Instructions, instructions)
		assert.Equal(t, ref.Asm.Cycles, cycles)
		assert.Equal(t, ref.Asm.ByType, units)
		assert.Equal(t, Cost{ref.Asm.TotalInstructions, ref.Asm.TotalCycles}, p.Total)
	})
	t.Run("roofline", func(t *testing.T) {
		for _, c := range ref.Roofline {
			r, err := DecoderRoofline(Hardware{MLEN: c.MLEN, HBMWidth: c.HBMWidth}, c.Seq, c.Hidden, c.Intermediate, Simulation{c.Latency, c.Bytes})
			require.NoError(t, err)
			assert.Equal(t, c.FLOPs, r.FLOPs)
			near(t, c.Intensity, r.Intensity)
			near(t, c.Achieved, r.Achieved)
			near(t, c.AchievedBandwidth, r.AchievedBandwidth)
			near(t, c.Peak, r.Peak)
			near(t, c.PeakBandwidth, r.PeakBandwidth)
			near(t, c.Ridge, r.Ridge)
			near(t, c.Efficiency, r.Efficiency)
			assert.Equal(t, c.Bottleneck, map[bool]string{false: "Compute bound", true: "Memory-bandwidth bound"}[r.MemoryBound])
		}
	})
	t.Run("gemm", func(t *testing.T) {
		for _, c := range ref.Cubic {
			g, err := CubicGEMM(c.BLEN, c.M, c.K, c.N)
			require.NoError(t, err)
			assert.Equal(t, c.Cycles, g.Cycles, "%+v", c)
		}
		for _, c := range ref.Array {
			g, rtl, err := ArrayGEMM(Hardware{MLEN: c.MLEN, BLEN: c.BLEN}, c.M, c.K, c.N)
			require.NoError(t, err)
			assert.Equal(t, c.Cycles, g.Cycles, "%+v", c)
			assert.Equal(t, c.RTL, rtl, "%+v", c)
		}
	})
}

// check goes through files, so that the readers are held to the reference too.
func (c referenceCase) check(t *testing.T) {
	var toml strings.Builder
	for key, value := range c.Hardware {
		if strings.HasSuffix(key, "_CYCLES") {
			fmt.Fprintf(&toml, "[ANALYTIC.LATENCY.%s]\ndc_lib_en = %d\ndc_lib_dis = 99\n", key, value)
		} else {
			fmt.Fprintf(&toml, "[ANALYTIC.CONFIG.%s]\nvalue = %d\n", key, value)
		}
	}
	settings, err := ReadSettings(write(t, "settings.toml", toml.String()))
	require.NoError(t, err)
	hw, err := settings.ForCycles()
	require.NoError(t, err)
	m, err := ReadModel(write(t, "config.json", string(c.Model)))
	require.NoError(t, err)
	w := Workload{Batch: c.Batch, Input: c.Input, Output: c.Output, Steps: c.LLaDA.Steps, Devices: c.Devices, Clock: 1e9}

	llama, err := EstimateLLaMA(hw, m, w)
	require.NoError(t, err)
	assert.Equal(t, Layer(c.Prefill), llama.PrefillLayer)
	assert.Equal(t, Layer(c.FirstDecode), llama.FirstDecodeLayer)
	assert.Equal(t, c.PrefillCycles, llama.PrefillCycles)
	assert.Equal(t, c.DecodeCycles, llama.DecodeCycles)
	near(t, c.TTFT, llama.TTFT)
	near(t, c.TokensPerSecond, llama.TokensPerSecond)

	llada, err := EstimateLLaDA(hw, m, w)
	require.NoError(t, err)
	assert.Equal(t, c.LLaDA.StepCycles, llada.StepCycles)
	near(t, c.LLaDA.Seconds, llada.Seconds)
	near(t, c.LLaDA.TokensPerSecond, llada.TokensPerSecond)

	w.Rule = WholeTile
	llama, err = EstimateLLaMA(hw, m, w)
	require.NoError(t, err)
	assert.Equal(t, Layer(c.WholeTile), llama.PrefillLayer)

	hw, err = settings.ForUtilisation()
	require.NoError(t, err)
	u, err := EstimateUtilisation(hw, m, c.Batch, c.Input)
	require.NoError(t, err)
	c.Utilisation.Prefill.Attention.check(t, u.PrefillAttention)
	c.Utilisation.Prefill.FFN.check(t, u.PrefillFFN)
	c.Utilisation.Decode.Attention.check(t, u.DecodeAttention)
	c.Utilisation.Decode.FFN.check(t, u.DecodeFFN)
	near(t, c.Utilisation.Overall, u.Overall().Ratio())
}

func (want referenceUsage) check(t *testing.T, got Usage) {
	t.Helper()
	near(t, want.Attainable, got.Attainable)
	near(t, want.Theoretical, got.Theoretical)
	near(t, want.Utilization, got.Ratio())
}

func near(t *testing.T, want, got float64) {
	t.Helper()
	assert.InDelta(t, want, got, 1e-9*want)
}

// write saves text in a temporary file with the given base name.
func write(tb testing.TB, name, text string) string {
	tb.Helper()
	name = filepath.Join(tb.TempDir(), name)
	require.NoError(tb, os.WriteFile(name, []byte(text), 0o666))
	return name
}
